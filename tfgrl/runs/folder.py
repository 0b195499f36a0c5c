"""Folders and files that appear whole or not at all."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tfgrl.errors import InputError

FORMAT_VERSION = 1


def check_destination(path: Path, overwrite: bool) -> None:
    """Refuses a run folder that would replace something, before any time is spent on it."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        if not (path / "run.json").is_file():
            raise InputError(f"--out={path} exists and is not a run folder: choose another path")
        if not overwrite:
            raise InputError(f"--out={path} holds an earlier run: pass --overwrite to replace it")
    nearest = next(folder for folder in path.resolve().parents if folder.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"--out={path}: cannot write to {nearest}: {error.strerror}") from error


@contextmanager
def whole_folder(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yields a folder to fill, which becomes `path` if no error occurs.

    Files that the user added to a run that is overwritten move into the new one.
    """
    check_destination(path, overwrite)
    with _staging(path) as (target, new):
        new.mkdir()
        yield new
        check_destination(path, overwrite)
        old = new.with_name(f"{new.name}.old")
        try:
            if target.exists():
                _copy_additions(target, new)
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


@contextmanager
def whole_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yields a file to write, which becomes `path` if no error occurs."""
    if path.exists() and not path.is_file():
        raise InputError(f"--out={path} is not a file")
    if path.exists() and path.stat().st_size and not overwrite:
        raise InputError(f"--out={path} exists: pass --overwrite to replace it")
    with _staging(path) as (target, new):
        yield new
        new.replace(target)


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_record(folder: Path) -> dict[str, Any]:
    """The `run.json` of a run folder, if this version can read it."""
    try:
        record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        newer = record["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"--run={folder} is not a run folder: no readable run.json") from error
    if newer:
        raise InputError(f"--run={folder} was written by a newer tfgrl: upgrade to read it")
    return record


@contextmanager
def _staging(path: Path) -> Iterator[tuple[Path, Path]]:
    """The real destination, and a temporary path on the same file system."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tfgrl-", dir=target.parent) as folder:
        yield target, Path(folder) / target.name


def _copy_additions(old: Path, new: Path) -> None:
    for entry in old.iterdir():
        if (new / entry.name).exists():
            continue
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, new / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, new / entry.name, follow_symlinks=False)
