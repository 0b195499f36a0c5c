"""One layer of all of `NGCN`'s towers. Tower outputs travel as `(nodes, towers, width)`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfgrl.layers.adjacency import Adjacency
from tfgrl.layers.gcn_conv import GCNConv
from tfgrl.layers.sage_conv import SAGEConv
from tfgrl.linalg import Matrix, matmul, power_blocks, to_dense


def towers_of(template: keras.Layer, powers: Sequence[int], features: int, dtype: Any) -> Any:
    """A copy of `template`, with weights of its own, for each entry of the rising `powers`."""
    kind = StackedTowers if type(template) in (GCNConv, SAGEConv) else ClonedTowers
    return kind(template, powers, features, dtype=dtype)


class StackedTowers(keras.layers.Layer):
    """Towers of a layer that is linear in the adjacency, as one kernel and one set of products."""

    def __init__(
        self, template: GCNConv | SAGEConv, powers: Sequence[int], features: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.template, self.units = template, template.units
        self.replicas = Counter(power * template.hops for power in powers)
        terms = 2 if isinstance(template, SAGEConv) else 1
        self.kernels = [self._add_kernel(len(powers), features) for _ in range(terms)]
        self.bias = None
        if template.use_bias:
            self.bias = self.add_weight(
                (len(powers) * self.units,),
                template.bias_initializer,
                regularizer=template.bias_regularizer,
            )
        self.built = True

    def _add_kernel(self, towers: int, features: int) -> keras.Variable:
        def draw(shape: Any, dtype: Any) -> tf.Tensor:
            block = (features, self.units)
            return tf.concat([self.template.draw_kernel(block, dtype) for _ in range(towers)], 1)

        shape = (features, towers * self.units)
        return self.add_weight(shape, draw, regularizer=self.template.kernel_regularizer)

    def convolve(self, x: Matrix, adjacency: Adjacency, training: bool) -> tf.Tensor:
        messages, *own = [self._project(x, kernel) for kernel in self.kernels]
        matrix = adjacency.normalized(self.template.normalization)
        widths = [replicas * self.units for replicas in self.replicas.values()]
        z = tf.add_n([power_blocks(matrix, messages, list(self.replicas), widths), *own])
        z = z if self.bias is None else tf.nn.bias_add(z, self.bias)
        towers = sum(self.replicas.values())
        return self.template.activate(tf.reshape(z, [-1, towers, self.units]), None)

    def _project(self, x: Matrix, kernel: keras.Variable) -> tf.Tensor:
        if x.shape.rank == 2:
            return matmul(x, kernel)
        blocks = tf.reshape(kernel, [x.shape[2], x.shape[1], self.units])
        return tf.reshape(tf.einsum("nti,itu->ntu", x, blocks), [-1, kernel.shape[1]])


class ClonedTowers(keras.layers.Layer):
    """Towers of any other graph layer, which then takes only the last hop.

    Tower k computes `layer([Â^(k−1) X, adjacency])`, and tower 0 sees no edges. The towers share
    the products with Â; each runs its own layer.
    """

    def __init__(
        self, template: keras.Layer, powers: Sequence[int], features: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.powers = tuple(powers)
        self.copies = [
            template.from_config({**template.get_config(), "name": None}) for _ in powers
        ]
        shapes = [(None, features), ((None, 2), (None,))]
        for copy in self.copies:
            copy.build(shapes)
        self.units = self.copies[0].compute_output_shape(shapes)[1]
        self.built = True

    def convolve(self, x: Matrix, adjacency: Adjacency, training: bool) -> tf.Tensor:
        steps = [max(power - 1, 0) for power in self.powers]
        matrix, width = adjacency.normalized("symmetric"), x.shape[-1]
        if x.shape.rank == 2:
            propagated = [to_dense(x)]
            for _ in range(steps[-1]):
                propagated.append(matrix @ propagated[-1])
            inputs = [propagated[step] for step in steps]
        else:
            flat = tf.reshape(x, [-1, len(steps) * width])
            inputs = tf.split(
                power_blocks(matrix, flat, steps, [width] * len(steps)), len(steps), 1
            )
        edges, weights = adjacency.tensors()
        outputs = [
            copy(
                [block, (edges, weights) if power else (edges[:0], weights[:0])], training=training
            )
            for copy, block, power in zip(self.copies, inputs, self.powers, strict=True)
        ]
        return tf.stack(outputs, axis=1)
