"""Parsing delimited text into columns of cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tfgrl.data.cells import NUMBER, matches
from tfgrl.data.layout import COMMENT, MARKS, Layout
from tfgrl.errors import InputError

# A row must fit in a block, and a wide table is slow when it comes in many.
_BLOCK_BYTES = 1 << 24


class Delimited:
    """The rows of a text file from `layout.start` on, without blank rows and comments.

    Attributes:
        columns: The cells, stripped of outer white space.
        comments: The number of comment lines among the rows.
    """

    def __init__(self, path: Path, text: str, layout: Layout) -> None:
        self._path, self._layout = path, layout
        text = _tidy(text.split("\n", layout.start)[-1], layout.separator)
        self._data = text.encode()
        self.comments = 0
        self.columns = self._parse(quoted='"' in text)
        if any(mark in text for mark in ' \t\v\f"' if mark != layout.separator):
            self.columns = [pc.ascii_trim_whitespace(column) for column in self.columns]
        self._dropped = self._blank_rows()
        if any(mark in text for mark in MARKS):
            comments = self._comment_rows()
            self.comments += int(comments.sum())
            self._dropped |= comments
        if self._dropped.any():
            kept = pa.array(~self._dropped)
            self.columns = [column.filter(kept) for column in self.columns]

    def line(self, row: int) -> int:
        """The line on which a row starts. It rereads the text, so it is for messages only."""
        return self._parsed_line(int(np.flatnonzero(~self._dropped)[row]))

    def _parse(self, quoted: bool) -> list[pa.ChunkedArray]:
        names = [str(number) for number in range(self._layout.width)]

        def read(careful: bool) -> pa.Table:
            return pyarrow.csv.read_csv(
                pa.py_buffer(self._data),
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=_BLOCK_BYTES, use_threads=not careful
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._layout.separator,
                    newlines_in_values=quoted,
                    invalid_row_handler=self._on_ragged_row if careful else None,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )

        try:
            table = read(careful=False)
        except pa.ArrowInvalid:
            try:
                table = read(careful=True)
            except pa.ArrowInvalid as error:
                raise self._ragged_row_error() from error
        # Arrow takes the rest of the file for the cell that an unclosed quote opens.
        if quoted and table.num_rows and not self._data.rstrip().endswith(b'"'):
            last = table.columns[-1][-1].as_py()
            if "\n" in last and self._data.endswith(b'"' + last.replace('"', '""').encode()):
                line = self._parsed_line(table.num_rows - 1)
                raise InputError(f"{self._path}, line {line}: a quote is never closed")
        return table.columns

    def _on_ragged_row(self, row: pyarrow.csv.InvalidRow) -> str:
        self.comments += row.text.lstrip().startswith(MARKS)
        return "skip" if self._is_filler(row.text) else "error"

    def _is_filler(self, line: str) -> bool:
        blank = not line.strip(' \t",;|' + self._layout.separator)
        return blank or (line.lstrip().startswith(MARKS) and "\n" not in line)

    def _ragged_row_error(self) -> InputError:
        width = self._layout.width
        for line, cells in self._records():
            if len(cells) != width and not self._is_filler(" ".join(cells)):
                quote = "; is a quote left open?" if "\n" in "".join(cells) else ""
                return InputError(
                    f"{self._path}, line {line}: expected {width} cells as on line "
                    f"{self._layout.start + 1}, found {len(cells)}{quote}"
                )
        return InputError(f"{self._path}: a row is too long to read; is a quote left open?")

    def _blank_rows(self) -> np.ndarray:
        blank = np.ones(len(self.columns[0]), bool)
        for column in self.columns:
            blank &= pc.binary_length(column).to_numpy() == 0
            if not blank.any():
                break
        return blank

    def _comment_rows(self) -> np.ndarray:
        """Comments that happen to have as many cells as a row."""
        first = self.columns[0]
        marked = matches(first, "[#%].*")
        others = first.filter(pa.array(~marked & ~self._dropped))
        # Among numeric ids, #12 is a row that was commented out. The first row may be a header.
        numbered = marked.any() and len(others) > 1 and matches(others[1:], NUMBER).all()
        if numbered and not any(matches(cells, "[#%].*").any() for cells in self.columns[1:2]):
            marked[0] &= not re.fullmatch(r"[#%](id|node|source|src|from)?", first[0].as_py(), re.I)
            return marked
        if not re.search(rb"\n[ \t]*" + COMMENT.encode(), self._data, re.MULTILINE):
            return np.zeros_like(marked)
        return matches(first, COMMENT + ".*") & (np.arange(len(first)) > 0)

    def _parsed_line(self, row: int) -> int:
        lines = (line for line, cells in self._records() if len(cells) == self._layout.width)
        return next(islice(lines, row, None), self._layout.start + row + 1)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        stream = io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8", newline="\n")
        reader = csv.reader(stream, delimiter=self._layout.separator)
        done = 0
        try:
            for cells in reader:
                yield self._layout.start + done + 1, cells
                done = reader.line_num
        except csv.Error:  # A cell beyond the csv module's size limit.
            return


def _tidy(text: str, separator: str) -> str:
    """Removes the padding that Arrow would misread, keeping every line in its place."""
    if separator != " ":
        if '"' in text and f'{separator} "' in text:
            mark = re.escape(separator)
            return re.sub(rf'{mark} +(?="[^"\n{mark}])', separator, text)
        return text
    if '"' in text:
        text = re.sub(r'("[^"\n]*")|[ \t]{2,}|\t', lambda match: match[1] or " ", text)
    else:
        text = text.replace("\t", " ")
        while "  " in text:
            text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
