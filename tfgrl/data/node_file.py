"""A node file's ids, labels, split and feature columns."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfgrl.data import column_names as usual
from tfgrl.data.cells import factorize, is_number, matches, positions
from tfgrl.data.columns import MAX_CATEGORIES, Column, infer_column
from tfgrl.data.label_columns import read_labels
from tfgrl.data.tables import Table, listing, read_table
from tfgrl.errors import InputError
from tfgrl.graph import Labels

_SPLIT_NAMES = {
    "train": "train|training",
    "validation": "validation|validate|valid|val|dev|development",
    "test": "test|testing",
}
_ANY_SPLIT = "|".join(["", *_SPLIT_NAMES.values()])


@dataclass(frozen=True, eq=False)
class Nodes:
    """The rows of a node file. `columns` has each feature column's position and encoding."""

    table: Table
    ids: pa.Array
    columns: Sequence[tuple[int, Column]]
    labels: Labels | None
    splits: dict[str, np.ndarray] | None
    notes: tuple[str, ...]


def read_nodes(
    path: str | Path,
    edges: Table,
    *,
    label: str | None,
    task: str | None,
    split: str | None,
    ignore: str | Sequence[str],
    columns: Sequence[Column] | None,
) -> Nodes:
    """Reads a node file. The edge file's cells tell ids from a header or an index."""
    table = _open(path, edges, [*(label or "").split(","), split or ""])
    label_columns = _find_all(table, label or (), "--label")
    split_columns = [table.find(split, "--split")] if split else []
    id_column = _find_id(table, edges, label_columns + split_columns)
    taken = [id_column, *label_columns, *split_columns]
    if len(set(taken)) < len(taken):
        name = table.names[Counter(taken).most_common(1)[0][0]]
        raise InputError(f"{path}: column {name!r} is used twice among the id, --label and --split")
    ids = _read_ids(table, id_column, edges)
    labels = read_labels(table, label_columns, task) if label_columns else None
    splits = _read_splits(table, split_columns[0]) if split_columns else None
    notes = list(table.notes)
    if labels and not task and labels.task == "regression" and not (labels.values % 1).any():
        notes.append("read the integer labels as regression targets (--task overrides)")
    if len(label_columns) > 1 and labels:
        begun = np.any([~matches(table.columns[n], "") for n in label_columns], axis=0)
        if count := (begun & ~labels.known).sum():
            notes.append(f"{count:,} nodes lack some of their labels and count as unlabelled")
    if columns is not None:
        found = [(table.find(column.name, "the run's features"), column) for column in columns]
    else:
        found, left_out = _infer_features(table, {*taken, *_find_all(table, ignore, "--ignore")})
        notes += left_out
    worded = [number for number, column in found if column.categories]
    worded += label_columns if labels and labels.task == "classification" else []
    notes += filter(None, (_near_twins(table, number) for number in worded))
    return Nodes(table, ids, found, labels, splits, tuple(notes))


def _open(path: str | Path, edges: Table, flagged: list[str]) -> Table:
    wanted = {usual.plain(name) for name in flagged if name and not name.isdigit()}

    def is_header(row: list[str]) -> bool:
        keys = {usual.plain(cell) for cell in row}
        return len(row) > 1 and (wanted <= keys if wanted else not keys.isdisjoint(("id", "node")))

    table = read_table(path, is_header)
    if not table.names:
        row = table.row(0)
        captioned = len(table.caption) == len(row) and is_header(list(table.caption))
        if is_header(row) or not row[0]:
            table = table.with_header()
        elif captioned or is_number(row[0]) or _occurs(row[0], edges):
            table = table.without_header(is_header)
        else:
            table = table.with_header()
    if not len(table):
        raise InputError(f"{path} has a header but no nodes")
    return table


def _occurs(cell: str, edges: Table) -> bool:
    """Whether the edge file has this id, and not just as the name of a column."""
    start = int(usual.is_id(cell) or len(edges) > 1)
    return any(pc.index(column[start:], cell).as_py() >= 0 for column in edges.columns)


def _find_all(table: Table, names: str | Sequence[str], flag: str) -> list[int]:
    if isinstance(names, str):
        names = [names] if names in table.names else names.split(",")
    return [table.find(name, flag) for name in names if name.strip()]


def _find_id(table: Table, edges: Table, taken: list[int]) -> int:
    keys = [usual.plain(name) for name in table.names]
    if "id" in keys:
        return keys.index("id")
    if len(keys) == 1 or not usual.is_index(table.names[0]) or 1 in taken:
        return 0
    # A pandas index may hold the ids itself, or only count the rows before them.
    sample = pa.chunked_array([column[:1000].combine_chunks() for column in edges.columns])
    index, second = ((positions(sample, cells) >= 0).sum() for cells in table.columns[:2])
    unique = len(table.columns[1].unique()) == len(table)
    return int(unique and (second > index or (second == index and usual.is_id(keys[1]))))


def _read_ids(table: Table, column: int, edges: Table) -> pa.Array:
    cells = table.columns[column]
    table.refuse(column, ~matches(cells, ".+"), "is not an id: it is empty or spans lines")
    codes, ids = factorize(cells)
    if len(ids) < len(table):
        row = int((codes != np.arange(len(codes))).argmax())
        name = listing([cells[row].as_py()])
        raise table.error(row, f"id {name} is already on {table.place(int(codes[row]))}")
    last = ids[-1].as_py()
    if usual.plain(last) in ("total", "totals", "grandtotal") and not _occurs(last, edges):
        raise table.error(len(table) - 1, f"{last!r} looks like a row of totals: remove it")
    return ids


def _near_twins(table: Table, column: int) -> str | None:
    """A note on two values that are probably one value spelt in two ways."""
    distinct = table.columns[column].unique()
    keys = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(distinct, "NFKD")), ".")
    first = positions(keys, keys)
    later = np.flatnonzero(first != np.arange(len(first)))
    if not len(later):
        return None
    twins = listing(distinct.take([first[later[0]], later[0]]).to_pylist())
    return f"column {table.names[column]!r} has values that differ only in spelling: {twins}"


def _read_splits(table: Table, column: int) -> dict[str, np.ndarray]:
    cells = table.columns[column]
    table.refuse(column, ~matches(cells, _ANY_SPLIT), "is not train, validation, test or empty")
    if table.is_empty(column):
        raise InputError(f"{table.path}: the --split column {table.names[column]!r} is empty")
    return {name: np.flatnonzero(matches(cells, words)) for name, words in _SPLIT_NAMES.items()}


def _infer_features(table: Table, taken: set[int]) -> tuple[list[tuple[int, Column]], list[str]]:
    found = []
    left_out = defaultdict(list)
    uses = Counter(table.names)
    for number, name in enumerate(table.names):
        if number in taken:
            continue
        if usual.is_index(name):
            if number and not table.is_empty(number):
                left_out["no name"].append(str(number + 1))
            continue
        if uses[name] > 1:
            raise InputError(f"{table.path} has more than one column {name!r}: rename one")
        column = infer_column(table, number)
        is_text = isinstance(column, str) or column.categories is not None
        if is_text and column != "no values" and matches(table.columns[number], _ANY_SPLIT).all():
            column = "split names, which --split would use"
        if isinstance(column, str):
            left_out[column].append(name)
        else:
            found.append((number, column))
    notes = [f"left out column {listing(names)} ({why})" for why, names in left_out.items()]
    if capped := [column.name for _, column in found if column.width > MAX_CATEGORIES]:
        notes.append(f"kept the {MAX_CATEGORIES} commonest values of column {listing(capped)}")
    return found, notes
