"""Finding a dataset's files on disk, and downloading those that are absent."""

import os
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import pooch

from tfgrl.data.checksums import SHA256
from tfgrl.errors import InputError

TIMEOUT_SECONDS = 30


def cache_dir() -> Path:
    """Where downloads are kept."""
    return Path(os.environ.get("TFGRL_CACHE") or pooch.os_cache("tfgrl")).expanduser()


def find(relative: str, data_dir: str | Path | None) -> Path | None:
    """The file or folder `relative` in the data folder, else in the cache, else None."""
    return next((path for path in _places(relative, data_dir) if path.exists()), None)


def fetch(relative: str, url: str, data_dir: str | Path | None) -> Path:
    """Like `find`, but downloads what is absent. A `.zip` address stands for a folder."""
    if path := find(relative, data_dir):
        return path
    is_archive = url.endswith(".zip")
    if mirror := os.environ.get("TFGRL_MIRROR"):
        url = f"{mirror.rstrip('/')}/{relative}{'.zip' if is_archive else ''}"
    path = cache_dir() / relative
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Work beside the destination, so that one rename makes it appear whole.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
            file = _download(url, Path(scratch, "download"), SHA256.get(relative))
            _move(_unpack(file) if is_archive else file, path)
    except (OSError, ValueError) as error:
        what = "the unpacked folder" if is_archive else "the file"
        raise InputError(
            f"cannot download {url} ({_cause(error)}): "
            f"put {what} at {_places(relative, data_dir)[0]}"
        ) from error
    return path


def _places(relative: str, data_dir: str | Path | None) -> list[Path]:
    roots = [data_dir or os.environ.get("TFGRL_DATA"), cache_dir()]
    return [Path(root, relative).expanduser() for root in roots if root]


def _download(url: str, file: Path, sha256: str | None) -> Path:
    # Not pooch.retrieve: it logs advice for developers and has a long message for a wrong hash.
    # The bar is kept off pipes and logs, where a failure should stay a single line.
    progress = sys.stderr.isatty()
    if progress:
        print(f"Downloading {url}", file=sys.stderr)
    pooch.HTTPDownloader(progress, chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)(url, file, None)
    if sha256 and pooch.file_hash(file) != sha256:
        raise ValueError("wrong SHA-256 checksum")
    return file


def _unpack(archive: Path) -> Path:
    """Unpacks beside the archive, and returns the one folder that it holds."""
    root = archive.with_name("unpacked").resolve()
    try:
        with zipfile.ZipFile(archive) as members:
            for name in members.namelist():
                if not (root / name).resolve().is_relative_to(root):
                    raise ValueError(f"{name} lies outside the archive's folder")
            members.extractall(root)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"damaged archive: {error}") from error
    folders = [path for path in root.glob("*/") if path.is_dir() and path.name != "__MACOSX"]
    if len(folders) != 1:
        raise ValueError(f"expected one folder in the archive, got {len(folders)}")
    return folders[0]


def _move(source: Path, destination: Path) -> None:
    try:
        source.replace(destination)
    except OSError:
        # Another process may have finished the same download first.
        if not destination.exists():
            raise


def _cause(error: Exception) -> str:
    """The innermost reason: `requests` wraps a refused connection in several long messages."""
    inner: BaseException = error
    while isinstance(error, OSError) and (context := inner.__cause__ or inner.__context__):
        inner = context
    return " ".join(str(inner).split()).partition(" for url")[0]
