"""GAT's attention-weighted mean: `Σ_j α_ij x_j` per head.

`α_ij ∝ Ã_ij exp(LeakyReLU(target_i + source_j))`. `x` is `(nodes, heads, units)`, the two scores
are `(nodes, heads)`, and `mask` holds a dropout factor per edge and head, if there is dropout.
"""

import tensorflow as tf

from tfgrl.layers.adjacency import Adjacency

NEGATIVE_SLOPE = 0.2


def attend(
    adjacency: Adjacency,
    x: tf.Tensor,
    target_scores: tf.Tensor,
    source_scores: tf.Tensor,
    mask: tf.Tensor | None,
) -> tf.Tensor:
    """In TensorFlow ops, for any device and for export."""
    matrix, targets, sources = adjacency.with_loops(), adjacency.targets, adjacency.sources
    scores = tf.gather(target_scores, targets) + tf.gather(source_scores, sources)
    weights = matrix.values[:, None]
    logits = tf.where(weights > 0, tf.nn.leaky_relu(scores, NEGATIVE_SLOPE), x.dtype.min)
    largest = tf.stop_gradient(tf.math.segment_max(logits, targets))
    shares = weights * tf.exp(logits - tf.gather(largest, targets))
    kept = tf.transpose(shares if mask is None else shares * mask)
    heads = zip(tf.unstack(kept, x.shape[1]), tf.unstack(x, axis=1), strict=True)
    sums = tf.stack([matrix._replace(values=values) @ block for values, block in heads], axis=1)
    return sums / tf.math.segment_sum(shares, targets)[..., None]


def attend_fused(
    adjacency: Adjacency,
    x: tf.Tensor,
    target_scores: tf.Tensor,
    source_scores: tf.Tensor,
    mask: tf.Tensor | None,
) -> tf.Tensor:
    """In one pass over the edges each way, for training on a CPU. It cannot be exported."""
    from tfgrl.layers import attention_loops as loops

    mask = tf.zeros((0, 0), x.dtype) if mask is None else mask
    starts, sources = adjacency.compressed()

    @tf.custom_gradient
    def fused(*inputs: tf.Tensor) -> tuple[tf.Tensor, object]:
        arguments = [starts, sources, mask, tf.constant(NEGATIVE_SLOPE, x.dtype), *inputs]
        outputs = tf.numpy_function(loops.forward, arguments, [x.dtype] * 2, stateful=False)

        def gradients(upstream: tf.Tensor) -> list[tf.Tensor]:
            everything = [*arguments, *outputs, tf.convert_to_tensor(upstream)]
            results = tf.numpy_function(loops.backward, everything, [x.dtype] * 4, stateful=False)
            return [tf.ensure_shape(g, t.shape) for g, t in zip(results, inputs, strict=True)]

        return tf.ensure_shape(outputs[0], x.shape), gradients

    return fused(adjacency.with_loops().values, x, target_scores, source_scores)
