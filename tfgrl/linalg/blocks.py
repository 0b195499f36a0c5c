"""Joining operators, and taking some of their rows or columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.linalg.leaves import sparse
from tfgrl.linalg.operator import Memo, Operator, as_operator, check_fit


def concat(operators: Sequence[Any], axis: int) -> Operator:
    """The operators one above the other (axis 0) or side by side (axis 1)."""
    blocks = [as_operator(each) for each in checks.sequence("operators", operators, minimum=1)]
    across = 1 - checks.choice("axis", axis, (0, 1))
    for block in blocks:
        check_fit("concatenate", blocks[0], block, block.shape[across] == blocks[0].shape[across])
    return SideBySide(blocks) if axis else Stacked(blocks)


def gather(operator: Any, indices: Any, axis: int = 0) -> Operator:
    """The given rows (axis 0) or columns (axis 1), which may repeat."""
    operator, indices = as_operator(operator), np.asarray(indices)
    size = operator.shape[checks.choice("axis", axis, (0, 1))]
    if (
        indices.ndim != 1
        or indices.dtype.kind not in "iu"
        or ((indices < 0) | (indices >= size)).any()
    ):
        raise InputError(f"`indices` must be a vector of integers from 0 to {size - 1}")
    chosen = sparse(sp.eye_array(size, format="csr")[indices], operator.dtype)
    return operator @ chosen.T if axis else chosen @ operator


class Stacked(Operator):
    def __init__(self, blocks: Sequence[Operator]) -> None:
        super().__init__(sum(block.rows for block in blocks), blocks[0].columns, blocks[0].dtype)
        self.blocks = tuple(blocks)

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        return tf.concat([block.apply(x, memo) for block in self.blocks], axis=0)

    def transpose(self) -> Operator:
        return SideBySide([block.T for block in self.blocks])


class SideBySide(Operator):
    def __init__(self, blocks: Sequence[Operator]) -> None:
        super().__init__(blocks[0].rows, sum(block.columns for block in blocks), blocks[0].dtype)
        self.blocks = tuple(blocks)

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        parts = tf.split(x, [block.columns for block in self.blocks])
        return tf.add_n([b.apply(part, memo) for b, part in zip(self.blocks, parts, strict=True)])

    def transpose(self) -> Operator:
        return Stacked([block.T for block in self.blocks])
