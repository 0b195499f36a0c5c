"""GAT's attention-weighted mean, with a gradient that needs no per-edge feature vectors."""

from collections.abc import Callable

import tensorflow as tf

from tfgrl.layers.adjacency import Adjacency
from tfgrl.linalg import CSR
from tfgrl.linalg.csr import with_gradients
from tfgrl.linalg.reuse import once

NEGATIVE_SLOPE = 0.2


def attend(
    adjacency: Adjacency,
    x: tf.Tensor,
    target_scores: tf.Tensor,
    source_scores: tf.Tensor,
    draw_mask: Callable[[tf.Tensor], tf.Tensor] | None,
) -> tf.Tensor:
    """`Σ_j α_ij x_j` per head, where `α_ij ∝ Ã_ij exp(LeakyReLU(target_i + source_j))`.

    `x` is `(nodes, heads, units)`, the scores are `(nodes, heads)`, and `draw_mask` gives dropout
    factors for α. With g the upstream gradient, an edge's score has the gradient
    `α_ij slope_ij (g_i·x_j − g_i·out_i)`. Only its sums per target and per source are needed, and
    those are sparse products again.
    """
    matrix, targets, sources = adjacency.with_loops(), adjacency.targets, adjacency.sources
    order, reverse_indices = once(matrix.indices, "by source", lambda: _by_source(matrix))
    reverse = matrix._replace(indices=reverse_indices)
    log_weights = once(matrix, "log", lambda: tf.math.log(matrix.values)[:, None])

    scores = tf.gather(target_scores, targets) + tf.gather(source_scores, sources)
    logits = tf.nn.leaky_relu(scores, NEGATIVE_SLOPE) + log_weights
    shares = tf.exp(logits - tf.gather(tf.math.segment_max(logits, targets), targets))
    # α is shares / totals; the division is cheaper per node than per edge.
    totals = tf.math.segment_sum(shares, targets)[..., None]
    kept = shares if draw_mask is None else shares * draw_mask(shares)
    result = _per_head(matrix, kept, x) / totals

    def sloped(values: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        return tf.raw_ops.LeakyReluGrad(gradients=values, features=scores, alpha=NEGATIVE_SLOPE)

    def gradients(upstream: tf.Tensor) -> list[tf.Tensor]:
        g = upstream / totals
        baseline = _dot(g, result)
        sloped_shares = sloped(shares, scores)
        sloped_kept = sloped_shares if draw_mask is None else sloped(kept, scores)
        for_targets = _dot(g, _per_head(matrix, sloped_kept, x))
        for_targets -= baseline * tf.math.segment_sum(sloped_shares, targets)
        for_sources = _dot(x, _per_head(reverse, tf.gather(sloped_kept, order), g))
        spent = tf.gather(sloped_shares * tf.gather(baseline, targets), order)
        for_sources -= tf.math.segment_sum(spent, reverse_indices[:, 0])
        return [_per_head(reverse, tf.gather(kept, order), g), for_targets, for_sources]

    def weight_gradient(upstream: tf.Tensor) -> tf.Tensor:
        g = upstream / totals
        for_logits = kept * matrix.entries_of(g, x) - shares * tf.gather(_dot(g, result), targets)
        return tf.math.divide_no_nan(tf.reduce_sum(for_logits, axis=1), matrix.values)

    inputs = [x, target_scores, source_scores]
    return with_gradients(
        lambda: tf.stop_gradient(result), inputs, gradients, matrix.values, weight_gradient
    )


def _by_source(matrix: CSR) -> tuple[tf.Tensor, tf.Tensor]:
    order = matrix.column_order()
    return order, tf.reverse(tf.gather(matrix.indices, order), [1])


def _per_head(pattern: CSR, values: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    heads = x.shape[1]
    pairs = zip(tf.unstack(tf.transpose(values), heads), tf.unstack(x, axis=1), strict=True)
    return tf.stack([pattern._replace(values=v).multiply(block) for v, block in pairs], axis=1)


def _dot(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(left * right, axis=-1)
