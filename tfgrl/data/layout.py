"""Finding a text table's separator and first row from the top of the file."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tfgrl.data.cells import is_number

HeaderTest = Callable[[list[str]], bool]

MARKS = ("#", "%")
# Without a space after it, the mark may be the start of an id such as a hashtag.
COMMENT = r"[#%]+(?: |[-=*#%]*$)"
# The separator of a file that has one column.
NO_SEPARATOR = "\x1f"

_SAMPLE_ROWS = 60
_MAX_TITLE_ROWS = 12
_SPACED_WITH_DECIMAL_COMMAS = r"[^,\s]+(\s+([^,\s]+|-?\d+,\d+)){2,}"
_DECIMAL_COMMA = r"-?([\d.]+,(\d\d?|\d{4,})|0,\d+)"


@dataclass(frozen=True)
class Layout:
    """Where a table starts and how it is written.

    Attributes:
        separator: One character; a space stands for any run of spaces and tabs.
        start: The number of lines above the first row.
        width: The number of cells in a row.
        titles: The lines above the first row that are neither blank nor comments.
        caption: The cells of a comment just above the first row, which may name the columns.
        decimal_comma: Whether some number is plainly written like 12,5.
    """

    separator: str
    start: int
    width: int
    titles: tuple[str, ...]
    caption: tuple[str, ...]
    decimal_comma: bool


def find_layout(text: str, is_header: HeaderTest) -> Layout | None:
    """The layout of `text`, or None if it has no rows. `is_header` recognises column names."""
    lines, declared = _first_lines(text)
    if not lines:
        return None
    plain = {n: line for n, line in lines.items() if not line.lstrip().startswith(MARKS)} or lines
    separator = declared or _find_separator([line.strip() for line in plain.values()])
    rows = {number: _split(line, separator) for number, line in lines.items()}
    # On a tie the lower rows win, as titles are at the top.
    width = Counter(len(rows[number]) for number in reversed(plain)).most_common(1)[0][0]
    rows = {number: row for number, row in rows.items() if number in plain or len(row) == width}
    start = _first_row(rows, width, is_header)
    above = text.split("\n", start)[start - 1].strip() if start else ""
    return Layout(
        separator,
        start,
        len(rows[start]),
        tuple(line.strip(" \t,;|") for number, line in plain.items() if number < start),
        tuple(_split(above.lstrip("#% "), separator)) if above.startswith(MARKS) else (),
        any(re.fullmatch(_DECIMAL_COMMA, cell) for row in rows.values() for cell in row[1:]),
    )


def _first_lines(text: str) -> tuple[dict[int, str], str | None]:
    """The first lines that hold cells, by number from 0, and the separator of a `sep=` line."""
    lines: dict[int, str] = {}
    declared = None
    for number, match in enumerate(re.finditer(r"^.*", text, re.MULTILINE)):
        line = match[0]
        if not lines and (found := re.fullmatch(r'"?sep=([\t -~])"?[,;\s]*', line, re.IGNORECASE)):
            declared = found[1]
        elif line.strip(' \t,;|"') and not re.match(COMMENT, line.lstrip()):
            lines[number] = line
        if len(lines) == _SAMPLE_ROWS:
            break
    return lines, declared


def _find_separator(lines: list[str]) -> str:
    if lines[0].strip('"').lower() in ("id", "node", "node_id", "name"):
        return NO_SEPARATOR
    # NetworkX ends each line with the edge's attributes in braces.
    unquoted = [re.sub(r'"[^"]*"|\{.*\}$', "x", line) for line in lines]
    # On a tie, the character that is less likely inside a cell wins.
    counts = {mark: sum(mark in line for line in unquoted) for mark in "\t;,|"}
    if all(re.fullmatch(_SPACED_WITH_DECIMAL_COMMAS, line) for line in unquoted):
        del counts[","]
    best = max(counts, key=counts.__getitem__)
    widths = [len(line.split()) for line in unquoted]
    spaced = sum(width > 1 for width in widths)
    # Lines of equally many words, the first without the mark: it is part of cells like a|b.
    aligned = min(widths) == max(widths) > 1 and best != "\t" and best not in unquoted[0]
    in_cells = aligned and not any(f"{best} " in line for line in unquoted)
    if counts[best] and 2 * counts[best] >= spaced and not in_cells:
        return best
    return " " if 2 * spaced >= len(lines) else NO_SEPARATOR


def _split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    # Only the shape matters here, and the csv module refuses very long cells.
    line = re.sub(r'"[^"]{1000,}("|$)', "x", line)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _first_row(rows: dict[int, list[str]], width: int, is_header: HeaderTest) -> int:
    """The line of the header or first record. Nothing that looks like a record is passed over."""
    numbers = list(rows)
    top = []
    for place, number in enumerate(numbers[:_MAX_TITLE_ROWS]):
        top.append(number)
        if is_header(rows[number]):
            return number
        first = rows[number][0]
        below = (rows[n][:2] for n in numbers[place + 1 :] if not is_header(rows[n]))
        if is_number(first) or (first and any(first in row for row in below if any(row[1:]))):
            break
    numeric = is_number(rows[numbers[-1]][0])
    for number in top[:-1]:
        row = rows[number]
        lone_cell = width > 1 and row[0] and not any(row[1:])
        set_apart = len(row) != width and (numeric or number + 1 not in rows)
        if not (lone_cell or set_apart):
            return number
    return top[-1]
