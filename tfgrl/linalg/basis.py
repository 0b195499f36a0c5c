"""An orthonormal basis that grows block by block: all that the solvers do with tall matrices."""

import numpy as np
import tensorflow as tf

from tfgrl.errors import InputError

# Blocks are joined into panels of about this width, for which matrix products are efficient.
_PANEL = 64
_PASSES = 8


def inner(left: tf.Tensor, right: tf.Tensor) -> np.ndarray:
    """`leftᵀ right` as a small float64 array."""
    return tf.matmul(right, left, transpose_a=True).numpy().T.astype(np.float64)


def combine(tall: tf.Tensor, small: np.ndarray) -> tf.Tensor:
    return tf.matmul(tall, tf.constant(small, tall.dtype))


class Basis:
    def __init__(self, rows: int, dtype: tf.DType, random: np.random.Generator) -> None:
        self.rows, self.dtype, self.random = rows, dtype, random
        self.panels: list[tf.Tensor] = []

    @property
    def size(self) -> int:
        return sum(panel.shape[1] for panel in self.panels)

    def noise(self, columns: int) -> tf.Tensor:
        """Random columns of about unit length."""
        seed, scale = self.random.integers(2**31, size=2), self.rows**-0.5
        return tf.random.stateless_normal(
            (self.rows, columns), seed, stddev=scale, dtype=self.dtype
        )

    def append(self, block: tf.Tensor) -> None:
        if self.panels and self.panels[-1].shape[1] < _PANEL:
            block = tf.concat([self.panels.pop(), block], axis=1)
        self.panels.append(block)

    def times(self, small: np.ndarray) -> tf.Tensor:
        ends = np.cumsum([panel.shape[1] for panel in self.panels])
        parts = np.split(small, ends[:-1])
        total = combine(self.panels[0], parts[0])
        for panel, part in zip(self.panels[1:], parts[1:], strict=True):
            total += combine(panel, part)
        return total

    def rotate(self, small: np.ndarray) -> None:
        """Replaces the basis by these combinations of its vectors."""
        self.panels = [self.times(small)]

    def complement(self, block: tf.Tensor) -> tuple[tf.Tensor, np.ndarray, np.ndarray]:
        """Orthonormal Q outside the basis, and C and R such that `block = basis·C + Q·R`.

        Where `block` lacks the rank to fill Q, random directions do.
        """
        width = block.shape[1]
        within, outside = np.zeros((self.size, width)), np.eye(width)
        for attempt in range(_PASSES):
            overlap = np.vstack([np.zeros((0, width)), *(inner(p, block) for p in self.panels)])
            block = block - self.times(overlap) if self.panels else block
            within += overlap @ outside
            gram = inner(block, block)
            if not np.isfinite(gram).all():
                raise InputError("the matrix has entries that are NaN, infinite or too large")
            squares, directions = np.linalg.eigh(gram)
            floor = max(squares[-1] * np.finfo(self.dtype.as_numpy_dtype).eps, 1e-30)
            lengths = np.sqrt(np.maximum(squares, floor))
            block = combine(block, directions / lengths)
            outside = (directions * lengths).T @ outside
            # Rounding errors grow with how much cancelled, and with the spread of the lengths.
            empty = squares <= floor
            if not empty.any() and lengths[0] > max(lengths[-1] / 10, 2 * np.linalg.norm(overlap)):
                return block, within, outside
            if attempt and empty.any():
                block += self.noise(width) * empty.astype(self.dtype.as_numpy_dtype)
                outside[empty] = 0
        raise ArithmeticError("could not extend the orthonormal basis")
