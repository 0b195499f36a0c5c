"""The graph that a command's flags name."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tfgrl import Graph, InputError
from tfgrl.data.columns import Column
from tfgrl.data.datasets import DATASETS, canonical_name, load_dataset
from tfgrl.data.files import read_files
from tfgrl_experiments import flags
from tfgrl_experiments.flags import FLAGS


class Input(NamedTuple):
    """A graph, and where it came from.

    Attributes:
        record: The name, checksums and options, for `run.json`.
        metric: For a named graph, the metric that its published figures use.
        with_split: For a dataset with several published splits, the graph with a given one.
    """

    graph: Graph
    record: dict[str, Any]
    columns: tuple[Column, ...] = ()
    metric: str | None = None
    with_split: Callable[[int], Graph] | None = None


def read_input(columns: Sequence[Column] | None = None, **defaults: Any) -> Input:
    """The user's files, or else the named graph, by default the built-in one.

    `columns` and `defaults` are those of an earlier run, whose reading is to be repeated.
    """
    files = flags.given(flags.FILES)
    options: dict[str, Any] = flags.given(flags.EDGE_OPTIONS + flags.NODE_OPTIONS)
    if FLAGS.edges is None:
        if stray := [*files, *options]:
            raise InputError(f"--{stray[0]} needs --edges, and does not apply to --dataset")
        return _named(canonical_name(FLAGS.dataset or "homophily"))
    if stray := list(flags.given(flags.DATASET)):
        raise InputError(f"--{stray[0]} and --edges exclude each other")
    options = {flag: value for flag, value in (defaults | options).items() if value != ""}
    graph, found = read_files(**files, **options, columns=columns)
    record = {
        "name": Path(FLAGS.edges).name,
        "files": {flag: {"path": path, "sha256": _sha256(path)} for flag, path in files.items()},
        "options": options,
    }
    return Input(graph, record, found)


def _named(name: str) -> Input:
    def with_split(number: int) -> Graph:
        return load_dataset(name, FLAGS.data_dir, split=number)

    known = DATASETS.get(name)
    return Input(
        with_split(0),
        {"name": name, "dataset": name},
        metric=known.metric if known else None,
        with_split=with_split if known and known.num_splits > 1 else None,
    )


def _sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
