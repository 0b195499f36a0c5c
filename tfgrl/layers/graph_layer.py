"""What all graph layers share."""

from typing import Any

import keras
import tensorflow as tf

from tfgrl.layers.adjacency import Adjacency
from tfgrl.linalg import Matrix
from tfgrl.linalg.matrices import is_large

register = keras.saving.register_keras_serializable("tfgrl")


class GraphLayer(keras.layers.Layer):
    """Base of the layers that are called on `[features, adjacency]`.

    A subclass gives `width`, creates its weights in `build_weights` and implements `convolve`.
    Features are `(nodes, f)`, dense or a `tf.SparseTensor`; the output is `(nodes, width)`.

    Attributes:
        hops: How many edges away a node's output reads features; `None` for the whole graph.
        normalization: The name of the layer's normalisation, if it has one.
    """

    hops: int | None = 1
    normalization: str | None = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # The CSR kernel has no XLA form and no half precision.
        self.supports_jit = False
        if self.compute_dtype not in ("float32", "float64"):
            self.dtype_policy = "float32"

    def width(self, features: int) -> int:
        """The number of output columns for that many input columns."""
        return features

    def build_weights(self, features: int) -> None:
        """Creates the weights for that many input columns."""

    def convolve(self, x: Any, adjacency: Adjacency, training: bool) -> Any:
        raise NotImplementedError

    def build(self, input_shape: Any) -> None:
        self.build_weights(self._feature_shape(input_shape)[1])

    def compute_output_shape(self, input_shape: Any) -> Any:
        nodes, features = self._feature_shape(input_shape)
        return nodes, self.width(features)

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Any, training: bool = False) -> Any:
        x, (edges, weights) = inputs
        first = tf.nest.flatten(x)[0]
        rows = first.shape[0]
        adjacency = Adjacency.of(edges, weights, tf.shape(first)[0] if rows is None else rows)
        outputs = self.convolve(x, adjacency, bool(training))
        for output in tf.nest.flatten(outputs):
            output.set_shape([rows, *output.shape[1:]])
        return outputs

    def _feature_shape(self, input_shape: Any) -> tuple[int | None, int]:
        """The shape of the features; of the first, if the layer takes several."""
        match input_shape:
            case [[[nodes, int(features)], *_] | [nodes, int(features)], [[_, 2], [_]]]:
                return nodes, features
        raise ValueError(
            f"{type(self).__name__} takes [features, adjacency], with features of shape (nodes, f) "
            f"and `graph.adjacency()` or `adjacency_input()`, got shapes {input_shape}"
        )


class KernelLayer(GraphLayer):
    """A graph layer with the weight arguments of `keras.layers.Dense`."""

    def __init__(
        self,
        *,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.activation = keras.activations.get(activation)
        self.use_bias = use_bias
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.bias_initializer = keras.initializers.get(bias_initializer)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.bias_regularizer = keras.regularizers.get(bias_regularizer)
        self._draws = 0

    def draw_kernel(self, shape: tuple[int, ...], dtype: Any = None) -> tf.Tensor:
        """Fresh initial values: a Keras initializer on its own repeats the same ones."""
        initializer = self.kernel_initializer
        if isinstance(getattr(initializer, "seed", None), int):
            config = {**initializer.get_config(), "seed": initializer.seed + self._draws}
            initializer = initializer.from_config(config)
        self._draws += 1
        return initializer(shape, dtype=dtype)

    def add_kernel(self, name: str, *shape: int) -> keras.Variable:
        return self.add_weight(
            shape, self.draw_kernel, name=name, regularizer=self.kernel_regularizer
        )

    def add_bias(self, width: int) -> keras.Variable | None:
        if not self.use_bias:
            return None
        return self.add_weight(
            (width,), self.bias_initializer, name="bias", regularizer=self.bias_regularizer
        )

    def activate(self, z: Matrix, bias: keras.Variable | None) -> tf.Tensor:
        z = z if bias is None else tf.nn.bias_add(z, bias)
        lean = self.activation is keras.activations.relu and is_large(z)
        return _lean_relu(z) if lean else self.activation(z)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "activation": keras.activations.serialize(self.activation),
            "use_bias": self.use_bias,
            "kernel_initializer": keras.initializers.serialize(self.kernel_initializer),
            "bias_initializer": keras.initializers.serialize(self.bias_initializer),
            "kernel_regularizer": keras.regularizers.serialize(self.kernel_regularizer),
            "bias_regularizer": keras.regularizers.serialize(self.bias_regularizer),
        }


@tf.custom_gradient
def _lean_relu(z: tf.Tensor) -> tuple[tf.Tensor, Any]:
    """ReLU whose gradient keeps a byte per entry, and not the output."""
    output = tf.nn.relu(z)
    active = output > 0
    with tf.control_dependencies([active]):
        output = tf.identity(output)
    return output, lambda upstream: tf.where(active, upstream, tf.zeros([], z.dtype))
