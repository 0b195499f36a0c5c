"""Writing CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def text_cells(values: Any) -> pa.Array:
    """Each value as text, after a ' if a spreadsheet would run it as a formula."""
    cells = pa.array(np.asarray(values, dtype=np.dtypes.StringDType()).tolist(), pa.string())
    starts_formula = pc.match_substring_regex(cells, r"^\s*[=+\-@]")
    formula = pc.and_not(starts_formula, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)


def probability_cells(values: np.ndarray) -> pa.Array:
    """Numbers from 0 to 1, with six decimals."""
    return pa.array(values, pa.float64()).cast(pa.decimal128(7, 6))


def write_csv(path: Path, names: Sequence[str], columns: Sequence[pa.Array]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(text_cells(names).to_pylist())
    # Arrow quotes either every text cell or none.
    texts = (column for column in columns if column.type == pa.string())
    quote = any(pc.any(pc.match_substring_regex(text, '[",\r\n]')).as_py() for text in texts)
    options = pa.csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none")
    with path.open("ab") as binary:
        pa.csv.write_csv(pa.table(list(columns), names=list(names)), binary, options)
