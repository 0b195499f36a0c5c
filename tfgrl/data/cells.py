"""What text cells hold: numbers, missing values or dates."""

import re
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.Array | pa.ChunkedArray

NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
MISSING = r"|na|n/a|#n/a|<na>|null|none|nan|-|\?"

_SPACE = " \u00a0\u202f'"
_POINT_STYLE = rf"{NUMBER}|[+-]?(inf|infinity|[1-9]\d{{0,2}}([,{_SPACE}]\d{{3}})+(\.\d*)?)"
_COMMA_STYLE = rf"[+-]?(\d+|[1-9]\d{{0,2}}([.{_SPACE}]\d{{3}})+)(,\d+)?(e[+-]?\d+)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
DATE = (
    r"([a-z]{3,9},? )?("
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)|(19|20)\d\d-(0\d|1[012])"
    rf"|({_DAY}[- /]?)?{_MONTH}[- /]?({_DAY},? )?(\d{{4}}|\d\d)|\d{{4}}[- ]{_MONTH}[- ]{_DAY}"
    r"|\d{4}年\d\d?月\d\d?日"
    r")(,?[ t_]\d\d?:\d\d.*)?"
)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(f"{NUMBER}|{_COMMA_STYLE}", cell, re.IGNORECASE))


def matches(cells: Cells, pattern: str) -> np.ndarray:
    """True for each cell that is `pattern` from start to end, in any letter case."""
    found = pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True)
    return np.array(found, dtype=bool)


def factorize(cells: Cells) -> tuple[np.ndarray, pa.Array]:
    """Each cell's number, and the distinct cells in order of first appearance."""
    encoded = pc.dictionary_encode(cells)
    if isinstance(encoded, pa.ChunkedArray):
        if not encoded.num_chunks:
            return np.zeros(0, np.int32), pa.array([], pa.string())
        # All chunks share one dictionary; combining them in Arrow would compare it again.
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
        return codes, encoded.chunks[-1].dictionary
    return encoded.indices.to_numpy(), encoded.dictionary


def positions(cells: Cells, among: Cells) -> np.ndarray:
    """Where each cell is in `among`, or -1."""
    return np.array(pc.index_in(cells, value_set=among).fill_null(-1), dtype=np.int64)


def parse_numbers(cells: Cells, decimal_comma: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Reads a column in the one style, 1,234.5 or 1.234,5, that fits more of its cells.

    Args:
        cells: The column.
        decimal_comma: Whether the file has decimal commas elsewhere, which settles a tie.

    Returns:
        The values, NaN where there is no number; a mask of the cells that are neither numbers nor
        missing; and a mask of those like 1,234 whose style nothing settles.
    """
    nowhere = np.zeros(len(cells), bool)
    if not decimal_comma:
        try:
            return np.array(cells.cast(pa.float64())), nowhere, nowhere
        except pa.ArrowInvalid:
            pass
    codes, distinct = factorize(cells)
    point, comma = matches(distinct, _POINT_STYLE), matches(distinct, _COMMA_STYLE)
    lead = int(comma.sum()) - int(point.sum())
    use_comma = lead > 0 or (lead == 0 and decimal_comma)
    valid, grouping = (comma, ".") if use_comma else (point, ",")
    plain = pc.replace_substring_regex(distinct.filter(valid), f"[{grouping}{_SPACE}]", "")
    values = np.full(len(distinct), np.nan)
    values[valid] = pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy()
    stray = ~valid & ~matches(distinct, MISSING)
    unsettled = point & comma & matches(distinct, ".*,.*") & (lead == 0 and not decimal_comma)
    return values[codes], stray[codes], unsettled[codes]
