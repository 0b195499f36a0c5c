"""A graph's arrays as TensorFlow tensors."""

import functools
from typing import Any, NamedTuple

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from tfgrl.graph.labels import Labels


def dense_tensor(matrix: Any) -> tf.Tensor:
    return tf.constant(matrix.toarray() if sp.issparse(matrix) else matrix, tf.float32)


def sparse_tensor(matrix: Any) -> tf.SparseTensor:
    entries = sp.csr_array(matrix, dtype=np.float32).sorted_indices().tocoo()
    return tf.SparseTensor(np.column_stack(entries.coords), entries.data, entries.shape)


def adjacency(matrix: sp.csr_array) -> list[tf.Tensor]:
    """Edges and weights in the order that layers need not sort.

    That is by target, then source, with a row for every node's self-loop (weight 0 if absent).
    """
    with_loops = sp.csr_array(matrix.T + sp.eye_array(matrix.shape[0], dtype=np.float32))
    with_loops.sort_indices()
    entries = with_loops.tocoo()
    entries.data[entries.row == entries.col] = matrix.diagonal()
    edges = np.column_stack([entries.col, entries.row])
    return [tf.constant(edges, tf.int64), tf.constant(entries.data, tf.float32)]


class SplitInputs(NamedTuple):
    """The inputs of a batch in which only the nodes with a sample weight count."""

    features: tf.Tensor | tf.SparseTensor
    adjacency: tuple[tf.Tensor, ...]


def dataset(
    features: tf.Tensor | tf.SparseTensor,
    edges: list[tf.Tensor],
    labels: Labels,
    rows: np.ndarray,
) -> tf.data.Dataset:
    """One batch of all nodes that holds the labels of `rows` and no others."""
    _limit_metrics_to_split()
    targets = np.zeros_like(labels.values)
    targets[rows] = labels.values[rows]
    # Keras divides the weighted loss by the number of all rows.
    weights = np.zeros(len(targets), np.float32)
    weights[rows] = len(targets) / len(rows)
    batch = tf.data.Dataset.from_tensors((SplitInputs(features, tuple(edges)), targets, weights))
    # There is nothing to tune, and closing an iterator waits for the tuner, up to an epoch's time.
    options = tf.data.Options()
    options.autotune.enabled = False
    return batch.with_options(options)


@functools.cache
def _limit_metrics_to_split() -> None:
    """Makes `compile(metrics=...)` skip the nodes outside the split, for `SplitInputs` only.

    Keras hides sample weights from these metrics, and a dataset has no other way to reach them:
    an output mask is lost in `keras.ops`, ignored by AUC and F1, and breaks `Softmax`.
    """
    compute_metrics = keras.Model.compute_metrics

    @functools.wraps(compute_metrics)
    def on_split(model: Any, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if isinstance(x, SplitInputs) and sample_weight is not None:
            rows = tf.where(sample_weight > 0)[:, 0]
            y, y_pred, sample_weight = tf.nest.map_structure(
                lambda values: tf.gather(values, rows), (y, y_pred, sample_weight)
            )
        return compute_metrics(model, x, y, y_pred, sample_weight)

    keras.Model.compute_metrics = on_split
