"""Scoring predictions for nodes, and turning probabilities into labels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import tensorflow as tf

from tfgrl import checks
from tfgrl.graph import Labels, Task
from tfgrl.training import ranking

_FOR_LABELS = ("micro_f1", "macro_f1", "average_precision", "roc_auc")
# The first of each is the default.
METRICS: dict[Task, tuple[str, ...]] = {
    "classification": ("accuracy", *_FOR_LABELS),
    "multilabel": (*_FOR_LABELS, "accuracy"),
    "regression": ("r2", "rmse", "mae"),
}
# A class is rare below this part of an equal share: 10% of the nodes with two classes.
RARE = 0.2


@dataclass(frozen=True)
class Scorer:
    """A metric, in TensorFlow ops so that the training loop can stop on it.

    Attributes:
        task: The kind of target.
        metric: One of `METRICS[task]`.
        positive: With two classes, the smaller one, which ranking metrics are about.
        tuned: Whether labels come from thresholds set on validation data.
    """

    task: Task
    metric: str
    positive: int | None = None
    tuned: bool = False

    @classmethod
    def suiting(cls, labels: Labels, metric: str | None = None) -> Self:
        """The scorer for these labels: average precision if a class is rare, unless told."""
        task = labels.task
        if metric is not None:
            checks.choice("metric", metric, METRICS[task])
        if task != "classification":
            return cls(task, metric or METRICS[task][0], tuned=task == "multilabel")
        sizes = np.bincount(labels.values[labels.known], minlength=len(labels.names))
        # A stray class of a few nodes cannot be validated, so it sets no metric.
        rare = (sizes[(sizes >= 10) | (len(sizes) == 2)] < RARE * sizes.mean()).any()
        metric = metric or ("average_precision" if rare else "accuracy")
        tuned = metric in ("average_precision", "macro_f1") or (rare and metric == "roc_auc")
        return cls(
            task, metric, int(sizes[0] >= sizes[1]) if len(sizes) == 2 else None, bool(tuned)
        )

    @property
    def sign(self) -> int:
        """1 if a higher score is better, else -1."""
        return -1 if self.metric in ("rmse", "mae") else 1

    def thresholds(self, labels: Any, outputs: Any) -> tf.Tensor:
        """One threshold per column for `decide`, set for F1 on these nodes if `tuned`."""
        columns = outputs.shape[1]
        plain = tf.fill([columns], 0.5)
        if not self.tuned:
            return plain
        targets = self._indicators(labels, columns)
        if self.task == "multilabel" and self.metric != "macro_f1":
            shared = ranking.f1_thresholds(
                tf.reshape(targets, [-1, 1]), tf.reshape(outputs, [-1, 1])
            )
            return tf.tile(shared, [columns])
        thresholds = ranking.f1_thresholds(targets, outputs)
        if self.task == "multilabel":
            return thresholds
        if self.positive is not None:
            own = thresholds[self.positive]
            thresholds = tf.stack([1 - own, own] if self.positive else [own, 1 - own])
        # To catch one stray node, a threshold may hand its class many nodes of the others.
        f1 = Scorer(self.task, "macro_f1")
        gain = f1.score(labels, outputs, thresholds) - f1.score(labels, outputs, plain)
        return tf.where(gain > 0, thresholds, plain)

    def decide(self, outputs: Any, thresholds: Any) -> tf.Tensor:
        """0/1 for each column: those at their threshold, or the one class furthest above it."""
        if self.task == "multilabel":
            return tf.cast(outputs >= thresholds, tf.float32)
        return tf.one_hot(tf.argmax(outputs / thresholds, axis=1), outputs.shape[1])

    def score(self, labels: Any, outputs: Any, thresholds: Any) -> tf.Tensor:
        if self.task == "regression":
            return self._regression_score(labels, outputs)
        targets = self._indicators(labels, outputs.shape[1])
        if self.metric in ("average_precision", "roc_auc"):
            columns = (
                slice(None) if self.positive is None else slice(self.positive, self.positive + 1)
            )
            return getattr(ranking, self.metric)(targets[:, columns], outputs[:, columns])
        decided = self.decide(outputs, thresholds)
        if self.metric == "accuracy":
            return tf.reduce_mean(tf.cast(tf.reduce_all(decided == targets, axis=1), tf.float64))
        axis = 0 if self.metric == "macro_f1" else None
        hits, sizes = (
            tf.reduce_sum(tf.cast(x, tf.float64), axis)
            for x in (decided * targets, decided + targets)
        )
        return ranking.mean_ratio(2 * hits, sizes)

    def _indicators(self, labels: Any, columns: int) -> tf.Tensor:
        return tf.one_hot(labels, columns) if self.task == "classification" else tf.identity(labels)

    def _regression_score(self, labels: Any, outputs: Any) -> tf.Tensor:
        labels = tf.cast(labels, tf.float64)
        errors = labels - tf.cast(outputs, tf.float64)
        if self.metric == "mae":
            return tf.reduce_mean(tf.abs(errors))
        squares = tf.reduce_mean(tf.square(errors), axis=0)
        if self.metric == "rmse":
            return tf.sqrt(tf.reduce_mean(squares))
        variances = tf.math.reduce_variance(labels, axis=0)
        return ranking.mean_ratio(variances - squares, variances)
