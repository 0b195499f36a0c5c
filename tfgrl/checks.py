"""Checks of arguments, with messages that give the name, what was expected and what came."""

from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

from tfgrl.errors import InputError


def count(name: str, value: Any, minimum: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"`{name}` must be an integer of at least {minimum}, got {value!r}")
    return int(value)


def number(name: str, value: Any, below: float = float("inf")) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        raise InputError(f"`{name}` must be a number in [0, {below}), got {value!r}")
    return float(value)


def choice(name: str, value: Any, options: Collection[Any]) -> Any:
    if value not in list(options):
        raise InputError(f"`{name}` must be one of {', '.join(map(repr, options))}, got {value!r}")
    return value


def sequence(name: str, value: Any, minimum: int = 0) -> tuple[Any, ...]:
    if not isinstance(value, Sequence) or len(value) < minimum:
        raise InputError(f"`{name}` must be a list of {minimum} or more entries, got {value!r}")
    return tuple(value)


def powers(value: Any) -> tuple[int, ...]:
    """Powers of the adjacency matrix: at least one, in rising order."""
    result = tuple(count("powers", power, 0) for power in sequence("powers", value, 1))
    if list(result) != sorted(set(result)):
        raise InputError(f"`powers` must rise, as (0, 1, 2) does, got {value!r}")
    return result
