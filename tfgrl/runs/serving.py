"""Exporting a classifier as a SavedModel that needs TensorFlow alone."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from keyword import iskeyword
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfgrl.data.columns import Column
from tfgrl.graph import Graph
from tfgrl.graph.edges import MIRROR_TOLERANCE
from tfgrl.layers.adjacency import Adjacency
from tfgrl.models import Classifier
from tfgrl.runs.predictions import addressable_rows

_ENDS = {name: tf.TensorSpec([None], tf.int64, name) for name in ("source", "target")}
_WEIGHT = {"weight": tf.TensorSpec([None], tf.float32, "weight")}


def export_classifier(
    path: str | Path, classifier: Classifier, graph: Graph, columns: Sequence[Column] = ()
) -> None:
    """Writes the signatures that the manual's page on serving lists.

    Args:
        graph: The training graph, for its direction and, if the model is tied to it, its ids.
        columns: How the node file's columns became the first features.
    """
    module = tf.Module()
    key = "predictions" if classifier.scorer.task == "regression" else "probabilities"
    if classifier.tied:
        signatures = _by_id(module, key, graph, classifier.predict(graph))
    else:
        signatures = _by_graph(module, key, classifier, graph, columns)
    tf.saved_model.save(module, str(path), signatures)


def input_names(columns: Sequence[Column]) -> list[str]:
    """Each column's name in the `columns` signature: its own, as far as TensorFlow allows."""
    names, taken = [], {"source", "target", "weight", "features", "self"}
    for column in columns:
        name = re.sub(r"[^A-Za-z0-9_]", "_", column.name)
        name = name if name[:1].isalpha() else f"column_{name}"
        # TensorFlow refuses names that differ only in letter case.
        while name.lower() in taken or iskeyword(name):
            name += "_"
        names.append(name)
        taken.add(name.lower())
    return names


def _signature(function: Callable[..., Any], specs: dict[str, tf.TensorSpec]) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(**specs)


def _by_id(module: tf.Module, key: str, graph: Graph, outputs: np.ndarray) -> dict[str, Any]:
    rows = addressable_rows(graph)
    # Both are variables, since a constant must fit in a protocol buffer.
    module.outputs = tf.Variable(outputs[rows])
    module.rows = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
    module.rows.insert(tf.constant(list(map(str, graph.ids[rows]))), np.arange(len(rows)))

    def serve(id: tf.Tensor) -> dict[str, tf.Tensor]:
        found = tf.ensure_shape(module.rows.lookup(id), [None])
        known = tf.debugging.Assert(tf.reduce_all(found >= 0), ["unknown id:", id[found < 0]])
        with tf.control_dependencies([known]):
            return {key: tf.gather(module.outputs, found)}

    return {"serving_default": _signature(serve, {"id": tf.TensorSpec([None], tf.string, "id")})}


def _by_graph(
    module: tf.Module, key: str, classifier: Classifier, graph: Graph, columns: Sequence[Column]
) -> dict[str, Any]:
    model, width = classifier.model, classifier.model.inputs[0].shape[1]
    module.weights = [variable.value for variable in model.variables]
    features = {"features": tf.TensorSpec([None, width], tf.float32, "features")}
    extra = width - sum(column.width for column in columns)
    # Without a stored stand-in, a missing number stays NaN and is refused.
    fills = [c.fill if c.categories is None else np.nan for c in columns for _ in range(c.width)]
    fills += [np.nan] * extra

    @tf.function(
        input_signature=[*features.values(), *_ENDS.values(), *_WEIGHT.values()], autograph=False
    )
    def score(x: tf.Tensor, source: tf.Tensor, target: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        x = tf.where(tf.math.is_nan(x), tf.constant(fills, tf.float32), x)
        tf.debugging.Assert(tf.reduce_all(tf.math.is_finite(x)), ["a feature is NaN or infinite"])
        return model([x, _adjacency(source, target, weight, tf.shape(x)[0], graph.directed)])

    def serve(x: tf.Tensor, inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        weight = inputs.get("weight", tf.ones_like(inputs["source"], tf.float32))
        return {key: score(x, inputs["source"], inputs["target"], weight)}

    def from_features(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return serve(inputs["features"], inputs)

    signatures = {
        "serving_default": _signature(from_features, features | _ENDS),
        "weighted": _signature(from_features, features | _ENDS | _WEIGHT),
    }
    if not columns:
        return signatures
    names = input_names(columns)
    specs = {
        name: tf.TensorSpec([None], tf.float32 if column.categories is None else tf.string, name)
        for name, column in zip(names, columns, strict=True)
    }
    specs |= {"features": tf.TensorSpec([None, extra], tf.float32, "features")} if extra else {}

    def from_columns(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        parts = _encode([inputs[name] for name in names], columns)
        return serve(tf.concat([*parts, inputs["features"]] if extra else parts, 1), inputs)

    signatures["columns"] = _signature(from_columns, specs | _ENDS)
    if graph.weighted:
        signatures["weighted_columns"] = _signature(from_columns, specs | _ENDS | _WEIGHT)
    return signatures


def _encode(cells: list[tf.Tensor], columns: Sequence[Column]) -> list[tf.Tensor]:
    """The blocks of features that `tfgrl.data.columns.encode` makes of the same cells."""
    blocks = []
    for categories, run in groupby(
        zip(cells, columns, strict=True), lambda pair: pair[1].categories
    ):
        tensors = [tensor for tensor, _ in run]
        if categories is None:
            blocks.append(tf.stack(tensors, axis=1))
            continue
        for tensor in tensors:
            found = tf.equal(tf.strings.strip(tensor)[:, None], list(categories))
            other = ~tf.reduce_any(found, axis=1, keepdims=True)
            blocks.append(tf.cast(tf.concat([found, other], 1), tf.float32))
    return blocks


def _adjacency(
    source: tf.Tensor, target: tf.Tensor, weight: tf.Tensor, nodes: tf.Tensor, directed: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """The request's edges, merged as `tfgrl.graph.edges.merge_edges` merges a file's."""
    edges, size = tf.stack([source, target], axis=1), tf.cast(nodes, tf.int64)
    tf.debugging.Assert(
        tf.reduce_all((edges >= 0) & (edges < size)),
        ["source and target must be row numbers below", size],
    )
    tf.debugging.Assert(
        tf.reduce_all((weight >= 0) & tf.math.is_finite(weight))
        & (tf.size(weight) == tf.size(source)),
        ["each edge needs a finite weight >= 0"],
    )
    if not directed:
        pairs, pair = tf.unique(tf.minimum(source, target) * size + tf.maximum(source, target))

        def total(values: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(values, pair, tf.size(pairs))

        low, high = pairs // size, pairs % size
        both, forward = total(weight), total(tf.where(source <= target, weight, 0))
        loop_twice = (low == high) & (total(tf.ones_like(pair)) == 2)
        forward = tf.where(
            loop_twice, tf.math.unsorted_segment_max(weight, pair, tf.size(pairs)), forward
        )
        larger = tf.maximum(forward, both - forward)
        merged = tf.where(tf.abs(2 * forward - both) <= MIRROR_TOLERANCE * larger, larger, both)
        edges = tf.concat([tf.stack([low, high], 1), tf.stack([high, low], 1)], 0)
        weight = tf.concat([merged, tf.where(low == high, 0.0, merged)], 0)
    return Adjacency.of(edges, weight, nodes).tensors()
