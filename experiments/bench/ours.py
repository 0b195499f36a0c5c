"""tfgrl's side: `python -m tfgrl_experiments.bench.ours GRAPH.npz SPEC_JSON`."""

import json
import sys
import time
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

import tfgrl
from tfgrl import layers
from tfgrl.training import Training, train
from tfgrl_experiments.bench.measure import print_result, report
from tfgrl_experiments.presets import configure

PRESET_EPOCHS = 200


class Clock:
    """Times the training loop from its first return, which leaves out tracing."""

    def __init__(self) -> None:
        self.marks: list[tuple[int, float]] = []

    def mark(self, epochs: int) -> None:
        self.marks.append((epochs, time.perf_counter()))

    def seconds_per_epoch(self) -> float:
        epochs, seconds = np.subtract(self.marks[-1], self.marks[0])
        return seconds / epochs


def make_layer(spec: dict[str, Any], units: int, last: bool) -> keras.Layer:
    activation = None if last else "relu"
    if spec["layer"] == "gat":
        return layers.GATConv(units, 1 if last else spec["heads"], activation=activation)
    kind = {"gcn": layers.GCNConv, "sage": layers.SAGEConv, "mixhop": layers.MixHopConv}
    return kind[spec["layer"]](units, activation=activation)


def make_model(spec: dict[str, Any], features: int, classes: int) -> keras.Model:
    x, adjacency = keras.Input((features,), sparse=spec["sparse"]), layers.adjacency_input()
    h = x
    for units in spec["hidden"]:
        h = layers.Dropout(spec["dropout"])(make_layer(spec, units, False)([h, adjacency]))
    h = make_layer(spec, classes, True)([h, adjacency])
    return keras.Model(
        [x, adjacency], layers.MixHopOutput(classes)(h) if spec["layer"] == "mixhop" else h
    )


def count_parameters(model: keras.Model) -> int:
    return sum(int(np.prod(weight.shape)) for weight in model.trainable_weights)


def time_fit(model: keras.Model, batch: tf.data.Dataset, steps: int) -> None:
    """A step of `model.fit`, which normalises the graph anew each time."""
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss, steps_per_execution=steps)
    batches = batch.repeat(steps)
    report(lambda: model.fit(batches, shuffle=False, verbose=0), steps, count_parameters(model))


class StepsOnly:
    """An objective that skips validation."""

    def __init__(self, model: keras.Model, batch: tf.data.Dataset) -> None:
        inputs, labels, weights = batch.get_single_element()
        rows = tf.where(weights > 0)[:, 0]
        self.model, self.data = model, (inputs, rows, tf.gather(labels, rows))

    def loss(self, data: Any) -> tf.Tensor:
        inputs, rows, labels = data
        logits = tf.gather(self.model(inputs, training=True), rows)
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))

    def validate(self, data: Any) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.constant(0.0), tf.constant(0.0)


def time_loop(model: keras.Model, batch: tf.data.Dataset, steps: int) -> None:
    """A step of `tfgrl.training.train`, which like PyG's `cached=True` prepares the graph once."""
    clock = Clock()
    train(model, StepsOnly(model, batch), Training(6 * steps, patience=6 * steps), clock.mark)
    print_result(clock.seconds_per_epoch(), count_parameters(model))


def time_preset(graph: tfgrl.Graph, preset: str, dataset: str) -> None:
    """An epoch of a preset, validation included."""
    settings, clock = configure(preset, [], dataset, PRESET_EPOCHS)[0], Clock()
    settings["training"] = replace(settings["training"], patience=PRESET_EPOCHS)
    classifier = tfgrl.models.fit_classifier(graph, **settings, progress=clock.mark)
    print_result(clock.seconds_per_epoch(), count_parameters(classifier.model))


def load_graph(path: str, sparse: bool) -> tfgrl.Graph:
    data = np.load(path)
    return tfgrl.Graph.from_rows(
        *data["edges"],
        ids=np.arange(len(data["labels"])),
        features=sp.csr_array(data["features"]) if sparse else data["features"],
        labels=data["labels"],
        splits={"train": data["train"], "validation": data["validation"]},
    )


def main(path: str, spec: dict[str, Any]) -> None:
    graph = load_graph(path, spec["sparse"])
    assert graph.features is not None and graph.labels is not None
    if spec["evaluate"]:
        return time_preset(graph, spec["layer"], spec["graph"])
    model = make_model(spec, graph.features.shape[1], len(graph.labels.names))
    batch = graph.dataset("train", sparse=spec["sparse"])
    steps = max(1, min(100, 500_000 // graph.num_nodes))
    del graph
    (time_loop if spec.get("loop") else time_fit)(model, batch, steps)


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
