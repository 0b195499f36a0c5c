"""What all commands do around their work: flags, help, progress and one-line errors."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from absl import app, flags, logging
from tqdm import tqdm

from tfgrl_experiments.flags import FLAGS


def run(main: Callable[[], None], usage: str, accepted: list[flags.FlagHolder]) -> None:
    """Runs `main` as an absl binary that takes the `accepted` flags."""
    names = [holder.name for holder in accepted]

    def parse(argv: list[str]) -> list[str]:
        if {"-h", "--help", "--helpshort"} & set(argv):
            print(usage, *map(_describe, names), sep="\n")
            sys.exit(0)
        try:
            rest = FLAGS(argv)
        except flags.Error as error:
            _fail(error)
        ours = FLAGS.get_flags_for_module("tfgrl_experiments.flags")
        extra = [f"--{flag.name}" for flag in ours if flag.present and flag.name not in names]
        if unexpected := rest[1:] + extra:
            _fail(f"this command does not take {unexpected[0]}: see --help")
        return rest

    def guarded(argv: list[str]) -> None:
        # An exit, unlike the default, lets unfinished output be removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        if not FLAGS["verbosity"].present:
            logging.set_verbosity(logging.ERROR)
        try:
            _report_mistakes(main)
        except KeyboardInterrupt:
            _fail("interrupted", 130)

    app.run(guarded, flags_parser=parse)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the epochs done. In a log, it writes every few seconds."""
    wait = 0.2 if sys.stderr.isatty() else 5
    with tqdm(
        desc=description, total=total, unit="epoch", leave=False, delay=wait, mininterval=wait
    ) as bar:
        yield lambda done: bar.update(done - bar.n)


def _report_mistakes(main: Callable[[], None]) -> None:
    import tensorflow as tf

    from tfgrl import InputError

    try:
        main()
    except InputError as error:
        _fail(error)
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (MemoryError, tf.errors.ResourceExhaustedError) as error:
        _fail(f"out of memory or disk space: {error}")


def _describe(name: str) -> str:
    flag = FLAGS[name]
    spelling = f"--[no]{name}" if flag.boolean else f"--{name}"
    default = f" Default: {flag.default}." if flag.default or flag.default_as_str == "'0'" else ""
    return f"  {spelling:<17}{flag.help.splitlines()[0].rstrip(';')}{default}"


def _fail(cause: object, status: int = 1) -> NoReturn:
    print("tfgrl:", *str(cause).split(), file=sys.stderr)
    sys.exit(status)
