"""The adjacency that layers take, and its normalisations."""

from typing import Any, NamedTuple, Self

import keras
import tensorflow as tf

from tfgrl.linalg import CSR
from tfgrl.linalg.reuse import once

# A[i, j] is the weight of the edge from j to i, and D holds row sums. Ã is A with a self-loop of
# weight 1 on each node that has none.
NORMALIZATIONS = {
    "symmetric": "D̃^-½ Ã D̃^-½",
    "random_walk": "D̃^-1 Ã",
    "mean": "D^-1 A",
    "sum": "A",
}


def adjacency_input(name: str | None = None) -> list[keras.KerasTensor]:
    """Keras inputs for `graph.adjacency()`: int64 `(source, target)` rows, and their weights.

    Edges may come in any order, and repeated ones add up. An undirected edge needs both rows.
    """
    # A list, which is what a reloaded model has, so that it exports the same signature.
    return [
        keras.Input((2,), dtype="int64", name=name and f"{name}_edges"),
        keras.Input((), name=name and f"{name}_weights"),
    ]


class Adjacency(NamedTuple):
    """Edges merged and sorted by target, with a slot for each node's self-loop."""

    matrix: CSR
    targets: tf.Tensor
    sources: tf.Tensor

    @classmethod
    def of(cls, edges: tf.Tensor, weights: tf.Tensor, nodes: int | tf.Tensor) -> Self:
        """From the plain tensors, for a graph of `nodes` nodes."""

        def shared(inputs: Any, name: str, compute: Any) -> Any:
            return once(inputs, (name, nodes), compute) if isinstance(nodes, int) else compute()

        def merge() -> "Adjacency":
            indices, slots, shape = shared(edges, "layout", lambda: _layout(edges, nodes))
            values = tf.math.unsorted_segment_sum(weights, slots, tf.shape(indices)[0])
            return cls(CSR(indices, values, shape), indices[:, 0], indices[:, 1])

        return shared([edges, weights], "adjacency", merge)

    def tensors(self) -> tuple[tf.Tensor, tf.Tensor]:
        """The plain tensors again, in the order that needs no sorting."""
        return tf.reverse(self.matrix.indices, [1]), self.matrix.values

    def compressed(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Where each target's edges start, and each edge's source; unsigned, for Numba."""

        def compress() -> tuple[tf.Tensor, tf.Tensor]:
            starts = tf.searchsorted(
                self.targets, tf.range(self.matrix.shape[0] + 1), out_type=tf.int64
            )
            return starts, tf.cast(self.sources, tf.uint32)

        return once(self.matrix.indices, "compressed", compress)

    def with_loops(self) -> CSR:
        """Ã: a self-loop of weight 1 on each node that has none."""

        def fill() -> CSR:
            weights = self.matrix.values
            missing = tf.equal(self.targets, self.sources) & tf.equal(weights, 0)
            return self.matrix._replace(
                values=tf.where(missing, tf.ones([], weights.dtype), weights)
            )

        return once(self, "loops", fill)

    def normalized(self, normalization: str) -> CSR:
        """The matrix that `NORMALIZATIONS` names."""

        def scale() -> CSR:
            matrix = self.matrix if normalization == "mean" else self.with_loops()
            degrees = tf.math.segment_sum(matrix.values, self.targets)
            if normalization == "symmetric":
                factors = tf.math.rsqrt(degrees)
                factors = tf.gather(factors, self.targets) * tf.gather(factors, self.sources)
            else:
                factors = tf.gather(tf.math.reciprocal_no_nan(degrees), self.targets)
            return matrix._replace(values=matrix.values * factors)

        return self.matrix if normalization == "sum" else once(self, normalization, scale)


def _layout(edges: tf.Tensor, nodes: int | tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The sorted `(target, source)` entries, the entry that each edge adds to, and the shape."""
    edges, size = tf.cast(edges, tf.int64), tf.cast(nodes, tf.int64)
    sources, targets = edges[:, 0], edges[:, 1]
    keys = targets * size + sources
    loops = tf.reduce_sum(tf.cast(tf.equal(sources, targets), tf.int32))
    in_range = (tf.reduce_min(edges) >= 0) & (tf.reduce_max(edges) < size)
    ready = (
        in_range & tf.reduce_all(keys[1:] > keys[:-1]) & tf.equal(loops, tf.cast(size, tf.int32))
    )

    def keep() -> tuple[tf.Tensor, tf.Tensor]:
        return tf.reverse(edges, [1]), tf.range(tf.size(keys))

    def sort() -> tuple[tf.Tensor, tf.Tensor]:
        check = tf.debugging.Assert(in_range, ["edges must hold row numbers below", size])
        with tf.control_dependencies([check]):
            distinct, slots = tf.unique(tf.concat([keys, tf.range(size) * (size + 1)], 0))
        order = tf.argsort(distinct)
        distinct = tf.gather(distinct, order)
        slots = tf.gather(tf.math.invert_permutation(order), slots[: tf.size(keys)])
        return tf.stack([distinct // size, distinct % size], axis=1), slots

    return *tf.cond(ready, keep, sort), tf.stack([size, size])
