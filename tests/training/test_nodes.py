import keras
import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from tfgrl import layers
from tfgrl.data import homophily_graph
from tfgrl.training import Consistency, NodeObjective, Scorer


def test_the_loss_adds_tower_losses_and_consistency():
    graph = homophily_graph(nodes=60, classes=3)
    graph = graph.with_nodes(features=graph.features / 300)
    inputs = [keras.Input((2,)), layers.adjacency_input()]
    towers = layers.NGCN(layers.GCNConv(3), powers=(0, 1), replicas=1, return_towers=True)
    network = keras.Model(inputs, towers(inputs))
    objective = NodeObjective(network, graph, Scorer.suiting(graph.labels), Consistency(8, 0.25, 4))
    logits, each = map(np.array, network([graph.feature_tensor(), graph.adjacency()]))
    rows = graph.splits["train"]
    labels = graph.labels.values[rows]
    fit = (
        -log_softmax(logits, 1)[rows, labels].mean() - log_softmax(each, 2)[rows, :, labels].mean()
    )
    assert float(objective.loss(objective.data)) == pytest.approx(fit, rel=1e-5)
    objective.validate(objective.data)
    distance = np.square(softmax(logits, 1) - softmax(4 * logits, 1)).sum(axis=1).mean()
    assert float(objective.loss(objective.data)) == pytest.approx(fit + 2 * distance, rel=1e-5)
