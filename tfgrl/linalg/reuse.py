"""Computing a result once per traced function, outside any loop, however often it is asked for.

Layers get plain tensors, so each would sort and normalise the same graph again in every epoch.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import tensorflow as tf

T = TypeVar("T")
_RESULTS = "_tfgrl_results"


def fix(structure: T) -> T:
    """Declares that no gradient will be taken with respect to these traced tensors."""
    for tensor in tf.nest.flatten(structure, expand_composites=True):
        if tf.is_symbolic_tensor(tensor) and not hasattr(tensor, _RESULTS):
            setattr(tensor, _RESULTS, {})
    return structure


def is_fixed(tensor: Any) -> bool:
    return hasattr(tensor, _RESULTS)


def once(inputs: Any, name: Hashable, compute: Callable[[], T]) -> T:
    """Returns `compute()`, which must depend on nothing but `inputs` and `name`.

    The result is kept only if every input is fixed or an integer tensor: a gradient tape that
    opens later would not have seen the work.
    """
    tensors = tf.nest.flatten(inputs, expand_composites=True)
    fix([tensor for tensor in tensors if tensor.dtype.is_integer])
    graph = getattr(tensors[0], "graph", None) if is_fixed(tensors[0]) else None
    if not all(is_fixed(tensor) and tensor.graph is graph for tensor in tensors):
        return compute()
    results, key = getattr(tensors[0], _RESULTS), (name, *(tensor.name for tensor in tensors))
    if key not in results:
        with tensors[0].graph.as_default():
            results[key] = fix(compute())
    return results[key]
