"""Measures of how well scores rank 0/1 targets. Both are `(items, columns)`; ties are shared."""

from typing import NamedTuple

import tensorflow as tf


class _Ranked(NamedTuple):
    """Each column as a row, from the highest score down."""

    targets: tf.Tensor
    scores: tf.Tensor
    above: tf.Tensor  # items with a strictly higher score
    taken: tf.Tensor  # items with at least this score
    found: tf.Tensor  # positives among those
    positives: tf.Tensor


def _rank(targets: tf.Tensor, scores: tf.Tensor) -> _Ranked:
    scores, order = tf.math.top_k(tf.transpose(scores), tf.shape(scores)[0])
    targets = tf.gather(tf.cast(tf.transpose(targets), tf.float64), order, batch_dims=1)
    above, taken = (tf.searchsorted(-scores, -scores, side) for side in ("left", "right"))
    running = tf.cumsum(targets, axis=1)
    found = tf.gather(running, tf.maximum(taken - 1, 0), batch_dims=1)
    counts = tf.cast(above, tf.float64), tf.cast(taken, tf.float64)
    return _Ranked(targets, scores, *counts, found, running[:, -1])


def mean_ratio(numerators: tf.Tensor, denominators: tf.Tensor) -> tf.Tensor:
    """The mean over the columns for which the ratio is defined; NaN if there is none."""
    total = tf.reduce_sum(tf.math.divide_no_nan(numerators, denominators))
    return total / tf.math.count_nonzero(denominators, dtype=total.dtype)


def average_precision(targets: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
    ranked = _rank(targets, scores)
    precisions = tf.reduce_sum(ranked.targets * ranked.found / ranked.taken, axis=1)
    return mean_ratio(precisions, ranked.positives)


def roc_auc(targets: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
    ranked = _rank(targets, scores)
    items, positives = ranked.taken[:, -1:], ranked.positives
    ranks = items - (ranked.above + ranked.taken - 1) / 2
    wins = tf.reduce_sum(ranked.targets * ranks, axis=1) - positives * (positives + 1) / 2
    return mean_ratio(wins, positives * (items[:, 0] - positives))


def f1_thresholds(targets: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
    """For each column, the threshold that gives the highest F1; 0.5 if it has no positive."""
    ranked = _rank(targets, scores)
    best = tf.argmax(ranked.found / (ranked.taken + ranked.positives[:, None]), axis=1)
    first_left_out = tf.cast(tf.gather(ranked.taken, best, batch_dims=1), tf.int64)
    padded = tf.pad(ranked.scores, [[0, 0], [0, 1]])
    middle = sum(tf.gather(padded, at, batch_dims=1) for at in (best, first_left_out)) / 2
    return tf.where(ranked.positives > 0, tf.clip_by_value(middle, 1e-12, 1 - 1e-7), 0.5)
