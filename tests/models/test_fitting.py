from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

import tfgrl
from tfgrl import Graph, InputError, Labels, layers, models
from tfgrl.data import homophily_graph
from tfgrl.models import fit_classifier
from tfgrl.models.blueprint import are_word_counts
from tfgrl.training import Training


def held_out_score(graph, method, epochs=100, **options):
    classifier = fit_classifier(graph, method, training=Training(epochs), **options)
    return classifier.score(graph, "test", classifier.predict(graph))


@pytest.fixture(scope="module")
def graph():
    return homophily_graph(0.9, nodes=300, classes=3)


@pytest.mark.parametrize("homophily", [0.1, 0.3])
def test_mixhop_beats_gcn_and_the_mlp_at_low_homophily(homophily):
    graph = homophily_graph(homophily)
    mixhop, gcn, mlp = (
        held_out_score(graph, m, 200) for m in (models.mixhop, models.gcn, models.mlp)
    )
    assert mixhop > max(gcn, mlp) + 0.02


def test_gcn_on_cora(data_dir):
    assert held_out_score(tfgrl.load_dataset("cora", data_dir), models.gcn, 200) > 0.8


@pytest.mark.parametrize(
    "method",
    [
        models.gcn,
        models.gat,
        partial(models.mixhop, normalize=True),
        partial(models.ngcn, powers=(0, 2)),
    ],
)
def test_a_request_of_the_stated_hops_scores_as_the_whole_graph_and_the_loop_do(method):
    rng = np.random.default_rng(0)
    labels = Labels.classes(rng.integers(0, 2, 400))
    graph = Graph.from_edges(
        *rng.integers(0, 400, (2, 420)),
        ids=range(400),
        features=rng.normal(size=(400, 3)),
        labels=labels,
        splits={"train": range(20), "validation": range(20, 40)},
    )
    classifier = fit_classifier(graph, method, training=Training(5))
    whole, history, rows = classifier.predict(graph), classifier.history, np.arange(20, 40)
    loss = -np.log(whole[rows, labels.values[rows]]).mean()
    assert history.validation_loss[history.best_epoch] == pytest.approx(loss, rel=1e-4)
    node = graph.matrix.sum(axis=0).argmax()
    near = np.flatnonzero(shortest_path(graph.matrix, indices=node) <= classifier.hops)
    part = Graph.from_scipy(graph.matrix[near][:, near], features=graph.features[near])
    assert len(near) < 300
    np.testing.assert_allclose(classifier.predict(part)[near == node][0], whole[node], atol=1e-5)


def test_without_features_the_edges_decide(graph):
    assert held_out_score(replace(graph, features=None), models.gcn) > 0.9


@pytest.mark.parametrize("method", [models.mixhop, models.label_propagation])
def test_multiple_labels_and_regression(graph, method):
    classes = graph.labels.values
    several = graph.with_nodes(
        labels=Labels.multilabel(np.column_stack([classes > 0, classes == 1]))
    )
    assert held_out_score(several, method) > 0.9
    assert (
        held_out_score(graph.with_nodes(labels=Labels.regression(1e6 + 500 * classes)), method)
        > 0.7
    )


def test_learned_widths_favour_the_power_that_holds_the_label():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 4))
    graph = Graph.from_edges(
        *rng.integers(0, 400, (2, 2000)), ids=range(400), features=x, labels=x[:, 0] * x[:, 1] > 0
    )
    graph = graph.with_nodes(splits=tfgrl.draw_splits(graph.labels))
    method = partial(models.learned_mixhop, wide=16, hidden=8, output_blocks=2)
    widths = list(
        fit_classifier(graph, method, training=Training(200)).findings["Columns per power"].values()
    )
    assert (sum(widths[:3]), sum(widths[3:])) == (8, 4)
    assert widths[0] >= 6 and widths[3] >= 3


def test_delta_operators_are_strong_weights_of_both_signs():
    first, second = layers.MixHopConv(2, share_kernel=True), layers.MixHopConv(2, powers=(0,))
    second.build([(None, 6), ((None, 2), (None,))])
    # Rows are (power, feature). Column 0 subtracts feature 0; in column 1 the minus is too weak.
    second.set_weights([np.array([[5, 0, -4, 0.1, 0, 3], [5, 0, -0.1, 4, 0, 3]]).T])
    assert models.count_delta_operators(first, second) == 1


def test_a_class_that_only_test_nodes_have_counts_as_missed(graph):
    labels = graph.labels.values + 1
    labels[graph.splits["test"][:50]] = 0
    assert held_out_score(graph.with_nodes(labels=labels), models.gcn) == pytest.approx(
        0.5, abs=0.03
    )


@pytest.mark.parametrize(
    "change, options, message",
    [
        ({"labels": ["a"] * 300}, {}, "same label"),
        ({"splits": {"test": [0]}}, {}, "no training node"),
        ({}, {"metric": "r2"}, "`metric` must be one of 'accuracy'"),
        ({}, {"method": partial(models.mixhop, group_lasso=1, l2=1)}, "replaces `l2`"),
    ],
)
def test_what_cannot_be_trained_is_refused(graph, change, options, message):
    with pytest.raises(InputError, match=message):
        fit_classifier(graph.with_nodes(**change), **options)


def test_a_tied_model_finds_its_nodes_by_id(graph):
    graph = replace(graph, features=None)
    classifier = fit_classifier(graph, models.gcn, training=Training(5))
    reverse = Graph.from_scipy(graph.matrix[::-1][:, ::-1], ids=graph.ids[::-1])
    np.testing.assert_allclose(classifier.predict(reverse)[::-1], classifier.predict(graph), 1e-5)


def test_a_label_that_only_test_nodes_have_changes_no_prediction(graph):
    indicators = np.eye(4)[graph.labels.values + 1]
    results = []
    for extra in (0, 1):
        indicators[graph.splits["test"], 0] = extra
        labelled = graph.with_nodes(labels=Labels.multilabel(indicators))
        classifier = fit_classifier(labelled, models.sgc, training=Training(30))
        outputs = classifier.predict(labelled)
        results.append((outputs, classifier.score(labelled, "test", outputs)))
    np.testing.assert_array_equal(results[0][0], results[1][0])
    assert classifier.names == ("1", "2", "3") and results[1][1] < results[0][1] - 0.1


def test_an_undefined_metric_is_no_score(graph):
    rare = graph.with_nodes(labels=np.arange(300) == graph.splits["train"][0])
    assert held_out_score(rare, models.sgc, 3) is None


def test_tables_are_not_taken_for_word_counts():
    rng = np.random.default_rng(0)
    cities, orders = np.eye(120)[rng.integers(0, 120, 500)], rng.integers(-10, 99, (500, 1)).clip(0)
    assert are_word_counts(rng.poisson(0.05, (500, 200)))
    assert not are_word_counts(cities) and not are_word_counts(np.hstack([cities, orders]))
