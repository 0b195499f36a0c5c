"""An edge file's header, ends and weights."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfgrl.data import column_names as usual
from tfgrl.data.cells import DATE, MISSING, NUMBER, factorize, is_number, matches, positions
from tfgrl.data.tables import Table, listing, read_table
from tfgrl.errors import InputError

_SAMPLE_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Edges:
    """The rows of an edge file.

    Attributes:
        ids: The distinct ids of both columns.
        sources: Each row's source, as a position in `ids`.
        targets: Each row's target, likewise.
        weights: Each row's weight, if the file has any.
        names: The names of the source and target columns; None without a header.
        notes: What was skipped or not used.
    """

    ids: pa.Array
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    names: tuple[str, str] | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class EdgeFormat:
    """The flags that say how to read an edge file."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    header: bool | None = None

    def open(self, path: str | Path) -> Table:
        """The file's cells. Whether it has a header is left to `read`, which knows the nodes."""
        table = read_table(path, lambda row: self.header is not False and self._is_header(row))
        if len(table.columns) < 2:
            raise InputError(
                f"{path} has one column: an edge needs a source and a target, separated by a "
                "comma, semicolon, tab, pipe or spaces"
            )
        if table.names and self.header is False:
            raise InputError(f"{path}: --noheader does not apply to a Parquet file")
        return table

    def read(self, table: Table, node_ids: pa.Array | None) -> Edges:
        if not table.names:
            header = self._has_header(table, node_ids) if self.header is None else self.header
            table = table.with_header() if header else table.without_header(self._is_header)
        source, target, weight = self._choose_columns(table)
        names = table.names[source], table.names[target]
        named = not all(name.isdigit() for name in names)
        ends = table.columns[source].chunks + table.columns[target].chunks
        codes, ids = factorize(pa.chunked_array(ends, pa.string()))
        sources, targets = np.split(codes, 2)
        broken = np.array(pc.match_substring(ids, "\n")) | (pc.binary_length(ids).to_numpy() == 0)
        if broken.any():
            for column, rows in ((source, sources), (target, targets)):
                table.refuse(column, broken[rows], "is not an id: it is empty or spans lines")
        first, second = (pc.index(ids, name).as_py() for name in names)
        if named and min(first, second) >= 0 and usual.find_ends(names):
            again = (sources == first) & (targets == second)
            table.refuse(source, again, "repeats the header: remove that line")
        notes = table.notes + _unused(table, (source, target, weight))
        weights = None if weight is None else _weights(table, weight)
        return Edges(ids, sources, targets, weights, names if named else None, notes)

    def _flagged_names(self) -> set[str]:
        flags = (self.source, self.target, self.weight)
        return {usual.plain(name) for name in flags if name and not name.isdigit()}

    def _is_header(self, row: list[str]) -> bool:
        """Whether the names alone show that this row is a header."""
        keys = {usual.plain(cell) for cell in row}
        flagged = self._flagged_names()
        if len(row) < 2 or (flagged and flagged <= keys):
            return len(row) > 1
        if usual.find_ends(row) or "weight" in map(usual.plain, row[2:]):
            return True
        return usual.is_id(row[0]) and usual.is_id(row[1])

    def _has_header(self, table: Table, node_ids: pa.Array | None) -> bool:
        row = table.row(0)
        body = [column[1:_SAMPLE_ROWS] for column in table.columns]
        listed = np.zeros(2, bool)
        if node_ids is not None:
            listed = positions(pa.array(row[:2]), node_ids) >= 0
        if listed.all():
            return False
        # Names like book and page are also words, and a graph of words would use them again.
        recurs = any((positions(pa.array(row[:2]), cells) >= 0).any() for cells in body[:2])
        if self._is_header(row) and (not recurs or usual.find_ends(row)):
            return True
        if len(table.caption) == len(row) and self._is_header(list(table.caption)):
            return False
        if self._flagged_names() or (usual.is_index(row[0]) and len(row) > 2):
            return True
        if listed.any() or any(map(is_number, row)) or matches(pa.array(row), DATE).any():
            return False
        for name, cells in zip(row, body, strict=True):
            is_word = not re.fullmatch(MISSING, name, re.IGNORECASE)
            if is_word and len(cells) and matches(cells, f"{NUMBER}|{DATE}").all():
                return True
        if _is_pair_of_names(row, body):
            return True
        if node_ids is not None and any((positions(c, node_ids) >= 0).all() for c in body[:2]):
            return True
        raise table.error(
            0, f"cannot tell whether {listing(row[:2])} is a header: pass --header or --noheader"
        )

    def _choose_columns(self, table: Table) -> tuple[int, int, int | None]:
        names = table.names
        source, target, weight = (
            _find(table, getattr(self, flag), f"--{flag}")
            for flag in ("source", "target", "weight")
        )
        if weight is None and len(names) > 2:
            others = (n for n in range(len(names)) if n not in (source, target))
            weight = next((n for n in others if usual.plain(names[n]) == "weight"), None)
        chosen = [column for column in (source, target, weight) if column is not None]
        if len(set(chosen)) < len(chosen):
            raise InputError(f"{table.path}: --source, --target and --weight must differ")
        ends = usual.find_ends(names) or ()
        free = [n for n, name in enumerate(names) if n not in chosen and name.lower() != "weight"]
        # Columns that name their role come first; an index or a time is the last resort.
        free.sort(key=lambda n: ends.index(n) if n in ends else 2 + _is_aside(names[n]))
        if len(free) < (source is None) + (target is None):
            raise InputError(
                f"{table.path} lacks a source or target column; its columns are {listing(names)}"
            )
        source = free.pop(0) if source is None else source
        if target is None:
            target = ends[1] if ends and ends[1] in free else free[0]
        return source, target, weight


def _find(table: Table, name: str | None, flag: str) -> int | None:
    if name is None:
        return None
    if name.isdecimal() and name not in table.names and 0 < int(name) <= len(table.names):
        return int(name) - 1
    return table.find(name, flag)


def _is_aside(name: str) -> bool:
    return usual.is_index(name) or usual.is_time(name) or usual.plain(name) == "edgeid"


def _is_pair_of_names(row: list[str], body: list[pa.ChunkedArray]) -> bool:
    """Whether the row is like user_a, user_b, above ids that are not like user_c."""
    stem = usual.stem(row[0])
    if stem != usual.stem(row[1]) or not (usual.is_id(stem) or usual.plain(row[0])[:2] == "id"):
        return False
    return not any(matches(cells, f"{stem or 'id'}.*").any() for cells in body[:2])


def _unused(table: Table, used: tuple[int | None, ...]) -> tuple[str, ...]:
    others = [n for n in range(len(table.names)) if n not in used and not table.is_empty(n)]
    names = [table.names[n] for n in others if not usual.is_index(table.names[n])]
    advice = " (--weight names a column of weights)" if used[2] is None else ""
    return (f"did not use column {listing(names)} of {table.path.name}{advice}",) if names else ()


def _weights(table: Table, column: int) -> np.ndarray:
    weights = table.numbers(column)
    table.refuse(column, ~(weights >= 0), "is not a weight: expected a number >= 0")
    return weights
