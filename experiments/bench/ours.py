"""tfgrl's side: `python -m tfgrl_experiments.bench.ours GRAPH.npz SPEC_JSON`."""

import json
import sys
from typing import Any

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

import tfgrl
from tfgrl import layers
from tfgrl_experiments.bench.measure import report


def make_layer(spec: dict[str, Any], units: int, last: bool) -> keras.Layer:
    activation = None if last else "relu"
    if spec["layer"] == "gat":
        heads = 1 if last else spec["heads"]
        return layers.GATConv(units, heads, activation=activation)
    kind = {"gcn": layers.GCNConv, "sage": layers.SAGEConv, "mixhop": layers.MixHopConv}
    return kind[spec["layer"]](units, activation=activation)


def time_fit(
    batch: tf.data.Dataset, nodes: int, spec: dict[str, Any], features: int, classes: int
) -> None:
    """A step of `model.fit` on a plain Keras model."""
    x, adjacency = keras.Input((features,), sparse=spec["sparse"]), layers.adjacency_input()
    h = x
    for units in spec["hidden"]:
        h = layers.Dropout(spec["dropout"])(make_layer(spec, units, False)([h, adjacency]))
    h = make_layer(spec, classes, True)([h, adjacency])
    h = layers.MixHopOutput(classes)(h) if spec["layer"] == "mixhop" else h
    model = keras.Model([x, adjacency], h)
    steps = max(1, min(100, 500_000 // nodes))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss, steps_per_execution=steps)
    batches = batch.repeat(steps)
    report(
        lambda: model.fit(batches, shuffle=False, verbose=0),
        steps,
        parameters=sum(int(np.prod(weight.shape)) for weight in model.trainable_weights),
    )


def main(path: str, spec: dict[str, Any]) -> None:
    data = np.load(path)
    features, labels = data["features"], data["labels"]
    graph = tfgrl.Graph.from_edges(
        *data["edges"],
        ids=np.arange(len(labels)),
        features=sp.csr_array(features) if spec["sparse"] else features,
        labels=labels,
        splits={"train": data["train"], "validation": data["validation"]},
    )
    batch, width = graph.dataset("train", sparse=spec["sparse"]), features.shape[1]
    del graph, features
    time_fit(batch, len(labels), spec, width, labels.max() + 1)


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
