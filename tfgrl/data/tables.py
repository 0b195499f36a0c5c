"""A text, gzip or Parquet file as a table of text cells that know their line."""

import gzip
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfgrl.data.cells import parse_numbers
from tfgrl.data.delimited import Delimited
from tfgrl.data.layout import HeaderTest, find_layout
from tfgrl.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of text, in which a missing cell is the empty string.

    Attributes:
        path: The file.
        columns: The cells, stripped of outer white space.
        place: Says where in the file a row is, such as "line 7".
        names: The column names. Empty while the first row may still be a header.
        caption: Column names that a comment above the first row may hold.
        decimal_comma: Whether the file writes numbers like 12,5.
        notes: What was skipped.
    """

    path: Path
    columns: Sequence[pa.ChunkedArray]
    place: Callable[[int], str]
    names: Sequence[str] = ()
    caption: Sequence[str] = ()
    decimal_comma: bool = False
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0])

    def row(self, row: int) -> list[str]:
        return [column[row].as_py() for column in self.columns]

    def with_header(self) -> Self:
        """The table with its first row as column names."""
        body = [column[1:] for column in self.columns]
        return replace(self, names=self.row(0), columns=body, place=lambda row: self.place(row + 1))

    def without_header(self, is_header: HeaderTest) -> Self:
        """The table with its columns named by the caption, or else by position from 1."""
        if len(self.caption) == len(self.columns) and is_header(list(self.caption)):
            return replace(self, names=self.caption)
        return replace(self, names=[str(number + 1) for number in range(len(self.columns))])

    def is_empty(self, column: int) -> bool:
        return not pc.max(pc.binary_length(self.columns[column])).as_py()

    def find(self, name: str, wanted_by: str) -> int:
        """The column called `name`, in another letter case if need be."""
        name = name.strip()
        found = [n for n, other in enumerate(self.names) if other == name] or [
            n for n, other in enumerate(self.names) if other.casefold() == name.casefold()
        ]
        if len(found) == 1:
            return found[0]
        problem = "more than one column" if found else "no column"
        raise InputError(
            f"{self.path} has {problem} {name!r} for {wanted_by}; "
            f"its columns are {listing(self.names, limit=40)}"
        )

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, {self.place(row)}: {cause}")

    def refuse(self, column: int, wrong: np.ndarray, cause: str) -> None:
        """Raises for the first cell, if any, that the mask `wrong` marks."""
        if wrong.any():
            row = int(wrong.argmax())
            cell = listing([self.columns[column][row].as_py()])
            raise self.error(row, f"{cell} in column {self.names[column]!r} {cause}")

    def numbers(self, column: int, advice: str = "") -> np.ndarray:
        """A column's values, NaN where missing. Anything but a finite number is an error."""
        values, stray, unsettled = parse_numbers(self.columns[column], self.decimal_comma)
        self.refuse(column, stray, f"is not a number{advice}")
        self.refuse(column, unsettled, "may be a decimal or thousands: write it without the comma")
        self.refuse(column, np.abs(values) > np.finfo(np.float32).max, "is infinite or too large")
        return values


def listing(names: Sequence[str], limit: int = 5) -> str:
    """Names or cells for a message, quoted and kept short."""
    shown = ", ".join(
        repr(name if len(name) <= 60 else name[:57] + "...") for name in names[:limit]
    )
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def read_table(path: str | Path, is_header: HeaderTest) -> Table:
    """Reads a file by its content, whatever its name. Lines above a known header are skipped."""
    path = Path(path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: the gzip file is damaged ({error})") from error
    # The byte after the magic word is not text, unlike in a row that starts with the gene PAR1.
    if data.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
        return _read_parquet(path, data)
    text = _decode(path, data)
    del data
    return _read_text(path, text, is_header)


def _decode(path: Path, data: bytes) -> str:
    advice = "save the file as CSV in UTF-8, or as Parquet"
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; {advice}") from error
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL character is not text; {advice}")
    return text


def _read_text(path: Path, text: str, is_header: HeaderTest) -> Table:
    if text.startswith("%%MatrixMarket"):  # Its line of sizes would pass for an edge.
        raise InputError(f"{path} is a Matrix Market file: load it with Graph.from_scipy")
    layout = find_layout(text, is_header)
    rows = Delimited(path, text, layout) if layout else None
    if not layout or not rows or not len(rows.columns[0]):
        raise InputError(f"{path} is empty: it has no rows")
    notes = []
    if layout.titles:
        notes.append(f"skipped {listing(layout.titles, 2)} above the table in {path.name}")
    if rows.comments:
        notes.append(f"skipped {rows.comments:,} comment lines among the rows of {path.name}")
    return Table(
        path,
        rows.columns,
        lambda row: f"line {rows.line(row)}",
        caption=layout.caption,
        decimal_comma=layout.decimal_comma,
        notes=tuple(notes),
    )


def _read_parquet(path: Path, data: bytes) -> Table:
    try:
        table = pq.ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: the Parquet file is damaged or incomplete") from error
    # pandas stores its index last. Put it where a CSV file has it, and as nameless.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    named = zip(table.column_names, table.columns, strict=True)
    names, columns, unreadable = [], [], []
    for name, column in sorted(named, key=lambda pair: pair[0] not in index):
        try:
            columns.append(_as_text(column))
            names.append("" if name.startswith("__index_level_") else name.strip())
        except pa.ArrowException:
            unreadable.append(name)
    if not columns:
        raise InputError(f"{path} has no column of text or numbers")
    notes = (f"left out {listing(unreadable)}: neither text nor numbers",) if unreadable else ()
    return Table(path, columns, lambda row: f"row {row + 1}", names, notes=notes)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    elif pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
    return pc.ascii_trim_whitespace(column.cast(pa.string()).fill_null(""))
