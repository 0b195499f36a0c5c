"""Turning a node file's label columns into `Labels`."""

import re
from collections.abc import Sequence
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfgrl.data.cells import MISSING, factorize, matches, parse_numbers, positions
from tfgrl.data.tables import Table, listing
from tfgrl.errors import InputError
from tfgrl.graph import Labels, Task

MAX_CLASSES = 1000

_YES, _NO = r"1(\.0*)?|true|yes", r"0(\.0*)?|false|no"


def read_labels(table: Table, columns: Sequence[int], task: str | None) -> Labels:
    """The labels in the given columns. Without `task`, the cells decide what kind they are."""
    if task not in (None, *get_args(Task)):
        raise InputError(f"unknown --task {task!r}: expected {', '.join(get_args(Task))}")
    names = [table.names[column] for column in columns]
    labels = _read(table, columns, names, task)
    if not labels.known.any():
        raise InputError(f"{table.path}: no node has a label in column {listing(names)}")
    return labels


def _read(table: Table, columns: Sequence[int], names: list[str], task: str | None) -> Labels:
    binary = all(matches(table.columns[n], f"{_YES}|{_NO}|{MISSING}").all() for n in columns)
    if len(columns) > 1:
        if task == "classification":
            raise InputError(f"--task=classification takes one --label column, not {len(columns)}")
        task = task or ("multilabel" if binary else "regression")
    task = task or _infer_task(table, columns[0])
    if task == "classification":
        return _classes(table, columns[0])
    if task == "regression":
        return Labels.regression(np.column_stack([table.numbers(n) for n in columns]), names)
    if binary or len(columns) > 1:
        return Labels.multilabel(np.column_stack([_indicator(table, n) for n in columns]), names)
    return _lists(table, columns[0])


def _infer_task(table: Table, column: int) -> Task:
    cells = table.columns[column]
    if matches(cells, ".*[|;].*").any():
        return "multilabel"
    values, stray, _ = parse_numbers(cells, table.decimal_comma)
    numbers = values[~np.isnan(values)]
    if len(numbers) <= stray.sum():
        return "classification"
    distinct = np.unique(numbers)
    if np.isinf(distinct).any() or (distinct % 1).any():
        return "regression"
    # Many integers are still classes if they count up from 0 or 1 and each has several nodes.
    counted = distinct[0] in (0, 1) and distinct[-1] <= 1.1 * len(distinct)
    if len(distinct) > 20:
        classes = counted and len(distinct) <= min(MAX_CLASSES, len(numbers) / 5)
    else:
        classes = counted or len(distinct) <= max(4, 0.8 * len(numbers))
    return "classification" if classes else "regression"


def _classes(table: Table, column: int) -> Labels:
    codes, distinct = factorize(table.columns[column])
    values, stray, _ = parse_numbers(distinct, table.decimal_comma)
    numeric = not stray.any() and not np.isnan(values).all()
    known = ~np.isnan(values) if numeric else ~matches(distinct, "")
    # 1 and 1.0 are one class, under the spelling that comes first.
    keys = pc.replace_substring_regex(distinct, r"[.,]00?$", "") if numeric else distinct
    first = positions(keys, keys)
    kept = np.unique(first[known]).tolist()
    _check_count(table, column, len(kept))
    kept.sort(key=lambda n: values[n] if numeric else _natural(distinct[n].as_py()))
    rank = np.zeros(len(distinct), np.int64)
    rank[kept] = np.arange(len(kept))
    names = tuple(distinct[n].as_py() for n in kept)
    return Labels("classification", rank[first][codes], known[codes], names)


def _lists(table: Table, column: int) -> Labels:
    lists = pc.split_pattern_regex(table.columns[column].combine_chunks(), "[|;]")
    codes, distinct = factorize(pc.ascii_trim_whitespace(lists.flatten()))
    _check_count(table, column, int((~matches(distinct, "")).sum()))
    names = sorted(filter(None, distinct.to_pylist()), key=_natural)
    rank = positions(distinct, pa.array(names, pa.string()))[codes]
    rows = pc.list_parent_indices(lists).to_numpy()
    values = np.zeros((len(table), len(names)), np.float32)
    values[rows[rank >= 0], rank[rank >= 0]] = 1
    return Labels("multilabel", values, values.sum(axis=1) > 0, tuple(names))


def _indicator(table: Table, column: int) -> np.ndarray:
    yes, no, missing = (matches(table.columns[column], word) for word in (_YES, _NO, MISSING))
    table.refuse(column, ~(yes | no | missing), "is not 0/1, true/false or yes/no")
    return np.where(missing, np.nan, yes)


def _check_count(table: Table, column: int, count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"{table.path}: column {table.names[column]!r} has {count:,} different labels, and the "
            f"limit is {MAX_CLASSES:,}: check --label, or pass --task=regression for numbers"
        )


def _natural(name: str) -> tuple[str, str]:
    """A sort key that puts c2 before c10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), name.casefold()), name
