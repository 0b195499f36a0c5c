"""Turning a node file's columns into features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from tfgrl.data.cells import DATE, MISSING, factorize, matches, parse_numbers, positions
from tfgrl.data.column_names import is_time
from tfgrl.data.tables import Table
from tfgrl.graph import Features

MAX_CATEGORIES = 256

_ADVICE = ": correct it, or leave the column out with --ignore"


@dataclass(frozen=True)
class Column:
    """How one column of a node file becomes features.

    Attributes:
        name: The column's name in the file.
        categories: None for a numeric column, which is one feature. Otherwise a one-hot feature
            for each of these values, and a last one for missing and unseen values.
        fill: What stands in for a missing number: the column's mean.
    """

    name: str
    categories: Sequence[str] | None = None
    fill: float = 0.0

    def __post_init__(self) -> None:
        if self.categories is not None:  # JSON gives back a list.
            object.__setattr__(self, "categories", tuple(self.categories))

    @property
    def width(self) -> int:
        """The number of features."""
        return 1 if self.categories is None else len(self.categories) + 1


def infer_column(table: Table, number: int) -> Column | str:
    """The encoding that suits a column, or else the reason to leave it out."""
    name, cells = table.names[number], table.columns[number]
    values, stray, _ = parse_numbers(cells, table.decimal_comma)
    known = values[~np.isnan(values)]
    if not len(known) and not stray.any():
        return "no values"
    if not stray.any() or _mostly_numeric(known, int(stray.sum())):
        # Spreadsheet day numbers, 20240131 and Unix times are dates too.
        if is_time(name) and known.min() >= 10_000:
            return "dates"
        return Column(name, None, float(np.nanmean(table.numbers(number, _ADVICE))))
    codes, distinct = factorize(cells)
    counts = np.bincount(codes)
    if 2 * counts[matches(distinct, DATE)].sum() > counts[~matches(distinct, MISSING)].sum():
        return "dates"
    counts[matches(distinct, "")] = 0
    repeated = np.flatnonzero(counts > 1)
    if not len(repeated):
        return "no value occurs twice"
    commonest = repeated[np.argsort(-counts[repeated], kind="stable")[:MAX_CATEGORIES]]
    return Column(name, sorted(distinct.take(commonest).to_pylist()))


def encode(
    table: Table, columns: Sequence[tuple[int, Column]], size: int
) -> tuple[Features, dict[str, int]]:
    """The features of `size` nodes, of which those beyond the table have only missing cells.

    Args:
        table: The node file.
        columns: Each column's position in the table, and its encoding.
        size: The number of nodes.

    Returns:
        The features, and the number of missing numbers filled in for each column that had any.
    """
    # Every column sets exactly one feature of each node.
    values = np.ones((len(columns), size), np.float32)
    offsets = {}
    filled = {}
    for slot, (number, column) in enumerate(columns):
        if column.categories is None:
            numbers = table.numbers(number)
            missing = np.isnan(numbers)
            values[slot] = column.fill
            values[slot, : len(table)] = np.where(missing, column.fill, numbers)
            if missing.any():
                filled[column.name] = int(missing.sum())
        else:
            found = positions(table.columns[number], pa.array(column.categories, pa.string()))
            found = np.pad(found, (0, size - len(table)), constant_values=-1)
            offsets[slot] = found % column.width
    if not offsets:
        return np.ascontiguousarray(values.T), filled
    starts = np.cumsum([0, *(column.width for _, column in columns)])
    indices = np.tile(starts[:-1], (size, 1))
    for slot, offset in offsets.items():
        indices[:, slot] += offset
    pointers = np.arange(size + 1) * len(columns)
    matrix = sp.csr_array((values.T.ravel(), indices.ravel(), pointers), shape=(size, starts[-1]))
    if starts[-1] <= 2 * len(columns):
        return matrix.toarray(), filled
    matrix.eliminate_zeros()
    return matrix, filled


def _mostly_numeric(numbers: np.ndarray, words: int) -> bool:
    """Whether the words are slips among numbers, unlike the categories 1, 2, 3 and "more"."""
    few = words <= max(2, len(numbers) // 10)
    return len(numbers) > words and (few or len(np.unique(numbers)) > 20)
