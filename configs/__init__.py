"""Gin presets, one file per method. A file's first line is its summary."""

from pathlib import Path


def presets() -> dict[str, Path]:
    """Each preset's file, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.gin"))}
