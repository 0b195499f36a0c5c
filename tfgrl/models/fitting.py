"""From a graph and a method to a trained classifier."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import keras
import numpy as np
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.graph import Graph, Labels
from tfgrl.layers import FeatureScaling, adjacency_input
from tfgrl.layers.feature_scaling import SCALINGS
from tfgrl.models.blueprint import Blueprint, Method, are_word_counts
from tfgrl.models.classifier import Classifier, node_keys
from tfgrl.models.mixhop import mixhop
from tfgrl.training import Consistency, NodeObjective, Scorer, Training, train
from tfgrl.training.nodes import output_layer, reach, target_scaling, validation_rows


def fit_classifier(
    graph: Graph,
    method: Method = mixhop,
    *,
    scaling: str = "auto",
    training: Training | None = None,
    consistency: Consistency | None = None,
    metric: str | None = None,
    seed: int = 0,
    progress: Callable[[int], object] = lambda epochs: None,
) -> Classifier:
    """Trains `method` on the graph's training nodes, choosing the epoch on its validation nodes.

    >>> graph = tfgrl.data.homophily_graph(0.9, nodes=300, classes=3)
    >>> method = functools.partial(tfgrl.models.gcn, hidden=[16])
    >>> classifier = fit_classifier(graph, method, training=Training(epochs=50))
    >>> classifier.score(graph, "test", classifier.predict(graph)) > 0.9
    True

    Args:
        graph: A graph with labels and splits. Without features, each node learns a vector.
        method: One of `tfgrl.models.METHODS`, with its settings bound, or a function like them.
        scaling: A `FeatureScaling` mode; `auto` is `l2` for word counts and else `standard`.
        training: The optimiser and when to stop.
        consistency: A loss on the unlabelled nodes; off by default.
        metric: One of `tfgrl.training.METRICS`; by default the one that suits the labels.
        seed: Sets Keras' global seed, and with it the initial weights and the dropout.
        progress: Called with the number of epochs done.
    """
    training, consistency = training or Training(), consistency or Consistency()
    checks.choice("scaling", scaling, ("auto", *SCALINGS))
    graph, labels = _without_test_labels(graph)
    scorer = Scorer.suiting(labels, metric)
    keras.utils.set_random_seed(seed)

    def fit(method: Method) -> Classifier:
        width = graph.num_nodes if graph.features is None else graph.features.shape[1]
        features = keras.Input((width,), sparse=True, name="features")
        inputs = [features, adjacency_input("adjacency")]
        scaled = _scaling_layer(graph, scaling)(features)
        net = Blueprint(scaled, inputs[1], graph, lambda other: fit(other).model)
        network, history = keras.Model(inputs, method(net)), None
        if network.trainable_weights:
            objective = NodeObjective(network, graph, scorer, consistency)
            history = train(network, objective, training, progress)
        output = output_layer(labels.task, *target_scaling(labels.take(graph.labelled("train"))))
        return Classifier(
            keras.Model(inputs, output(tf.nest.flatten(network.output)[0])),
            labels.names,
            scorer,
            np.full(len(labels.names), 0.5, np.float32),
            node_keys(graph) if graph.features is None or reach(network) is None else None,
            history,
            {title: {k: float(v) for k, v in get().items()} for title, get in net.findings.items()},
        )

    classifier = fit(method)
    if not scorer.tuned:
        return classifier
    rows = validation_rows(graph)
    thresholds = scorer.thresholds(labels.values[rows], classifier.predict(graph)[rows])
    return replace(classifier, thresholds=thresholds.numpy())


def _without_test_labels(graph: Graph) -> tuple[Graph, Labels]:
    """The graph as a method may see it: not even a class that only test nodes have is left."""
    if not len(graph.labelled("train")) or graph.labels is None:
        raise InputError(
            "no training node has a label"
            if graph.splits
            else "the graph has no splits: see tfgrl.draw_splits"
        )
    rows = np.concatenate([graph.labelled("train"), graph.labelled("validation")])
    names, seen = graph.labels.names, graph.labels.values[rows]
    if graph.labels.task == "classification":
        classes, seen = np.unique(seen, return_inverse=True)
        names = tuple(names[number] for number in classes)
        if len(names) < 2:
            raise InputError(f"all training and validation nodes have the same label, {names[0]!r}")
    elif graph.labels.task == "multilabel":
        names, seen = tuple(compress(names, seen.any(axis=0))), seen[:, seen.any(axis=0)]
        if not names:
            raise InputError("every label of the training and validation nodes is 0")
    values, known = (
        np.zeros((graph.num_nodes, *seen.shape[1:]), seen.dtype),
        np.zeros(graph.num_nodes, bool),
    )
    values[rows], known[rows] = seen, True
    labels = Labels(graph.labels.task, values, known, names)
    return replace(graph, labels=labels), labels


def _scaling_layer(graph: Graph, scaling: str) -> FeatureScaling:
    features = graph.features
    if features is None:
        return FeatureScaling("none")
    if scaling == "auto":
        scaling = "l2" if are_word_counts(features) else "standard"
    layer = FeatureScaling(scaling)
    layer.adapt(features)
    return layer
