"""Layers in a user's own Keras model."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import softmax

import tfgrl
from tests.layers import oracles
from tfgrl import layers as L


@pytest.fixture(scope="module")
def graph():
    graph = tfgrl.data.homophily_graph(0.8, nodes=90, classes=3)
    return graph.with_nodes(features=graph.features / 300)


def mixhop_model(last=lambda h: h):
    keras.utils.set_random_seed(0)
    x, a = keras.Input((2,)), L.adjacency_input()
    h = L.MixHopConv(20, powers=(0, 1, 2), activation="relu")([x, a])
    return keras.Model([x, a], last(L.GCNConv(3)([L.Dropout(0.2)(h), a])))


@pytest.mark.filterwarnings("error", "ignore:`shuffle=True`")
@pytest.mark.parametrize("argument", ["metrics", "weighted_metrics"])
def test_loss_and_metrics_count_the_split_alone(graph, argument):
    model = mixhop_model(lambda h: keras.layers.Softmax()(h * 2))
    model.compile("adam", "sparse_categorical_crossentropy", **{argument: ["accuracy"]})
    validation = graph.dataset("validation")
    history = model.fit(graph.dataset("train"), validation_data=validation, epochs=3, verbose=0)
    rows = graph.splits["validation"]
    outputs = model([graph.feature_tensor(), graph.adjacency()]).numpy()[rows]
    labels = graph.labels.values[rows]
    loss = -np.log(outputs[range(len(rows)), labels]).mean()
    assert history.history["val_loss"][-1] == pytest.approx(loss, rel=1e-4)
    assert history.history["val_accuracy"][-1] == pytest.approx(
        np.mean(outputs.argmax(1) == labels)
    )
    np.testing.assert_allclose(model.predict(validation, verbose=0)[rows], outputs, atol=1e-5)


def test_other_models_keep_their_metrics(graph):
    graph.dataset("train")
    model = keras.Sequential([keras.layers.Identity()])
    model.compile(loss="mse", metrics=["mae"])
    x, weights = np.array([[1.0], [3.0]]), np.array([1.0, 0.0])
    assert model.evaluate(x, 0 * x, sample_weight=weights, verbose=0)[1] == 2


def test_a_batch_holds_no_other_split_s_labels(graph):
    ((_, labels, _),) = graph.dataset("train")
    assert not labels.numpy()[graph.splits["test"]].any()


def test_mixed_precision_runs_the_graph_layers_in_float32(graph):
    inputs = [graph.feature_tensor(), graph.adjacency()]
    assert L.GCNConv(3, dtype="mixed_bfloat16")(inputs).dtype == tf.float32


def test_a_self_loop_is_added_once():
    layer = L.GCNConv(2, kernel_initializer="identity")
    for sources, targets in [([0], [1]), ([0, 0], [0, 1]), ([0, 0, 1], [0, 1, 1])]:
        adjacency = tfgrl.Graph.from_edges(sources, targets).adjacency()
        np.testing.assert_allclose(layer([tf.eye(2), adjacency]), np.full((2, 2), 0.5), 1e-6)


def test_mixhop_represents_the_delta_operator(graph):
    first, second = L.MixHopConv(2, activation="relu"), L.MixHopConv((2, 0, 0))
    adjacency, identity = graph.adjacency(), np.eye(2)
    second([first([graph.features, adjacency]), adjacency])
    first.set_weights([0 * identity, identity, identity])
    second.set_weights([np.vstack([0 * identity, identity, -identity])])
    a = oracles.normalized(graph.matrix.toarray(), "symmetric")
    desired = np.maximum(a @ graph.features, 0) - np.maximum(a @ a @ graph.features, 0)
    actual = second([first([graph.features, adjacency]), adjacency])
    np.testing.assert_allclose(actual, desired, atol=1e-5)


def test_mixhop_output_is_a_weighted_sum_of_blocks():
    layer, x = L.MixHopOutput(2), np.arange(12.0).reshape(2, 6)
    layer.build(x.shape)
    layer.set_weights([q := np.array([1.0, -1, 0.5])])
    np.testing.assert_allclose(layer(x), softmax(q) @ x.reshape(2, 3, 2), 1e-6)
    assert float(layer.losses[0]) == pytest.approx(1e-3 * np.mean(q**2))


def test_powers_and_towers_start_from_different_weights(graph):
    inputs = [graph.feature_tensor(), graph.adjacency()]
    mixhop, ngcn = L.MixHopConv(2), L.NGCN(L.GCNConv(2), powers=(1,), replicas=2, head=None)
    mixhop(inputs)
    assert not np.allclose(*mixhop.get_weights()[:2])
    assert not np.allclose(*np.split(ngcn(inputs), 2, axis=1))


def test_one_tower_on_the_first_power_is_a_gcn(graph):
    inputs = [graph.feature_tensor(), graph.adjacency()]
    gcn, ngcn = L.GCNConv(3), L.NGCN(L.GCNConv(3), powers=(1,), replicas=1, head=None)
    gcn(inputs), ngcn(inputs)
    ngcn.set_weights(gcn.get_weights())
    np.testing.assert_allclose(ngcn(inputs), gcn(inputs), atol=1e-6)


def test_towers_share_one_product_per_degree_and_layer(graph):
    layer = L.NGCN([L.GCNConv(4), L.GCNConv(3)], powers=range(6), replicas=4)
    traced = tf.function(layer).get_concrete_function([graph.feature_tensor(), graph.adjacency()])
    assert sum(op.type == "SparseMatrixMatMul" for op in traced.graph.get_operations()) == 2 * 5


def test_fused_attention_equals_the_exportable_one_under_dropout():
    graph = tfgrl.data.homophily_graph(0.5, nodes=1000)  # Enough edges for two threads.
    adjacency = L.adjacency.Adjacency.of(*graph.adjacency(), 1000)
    tf.random.set_seed(0)
    inputs = [tf.random.normal((1000, 2, 3)), *(30 * tf.random.normal((2, 1000, 2)))]
    mask = L.Dropout(0.5).drop(tf.ones((len(adjacency.targets), 2)))
    results = []
    for attend in (L.attention.attend, L.attention.attend_fused):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            output = attend(adjacency, *inputs, mask)
            loss = tf.sin(output[:900])
        results.append([output, *map(tf.convert_to_tensor, tape.gradient(loss, inputs))])
    for plain, fused in zip(*results, strict=True):
        np.testing.assert_allclose(fused, plain, atol=1e-3)


def test_label_propagation_reaches_its_closed_form(graph):
    rows, rest = np.arange(0, 90, 3), np.setdiff1d(range(90), np.arange(0, 90, 3))
    labels = np.eye(3)[graph.labels.values[rows]]
    layer = L.LabelPropagation(90, 3, steps=100)
    layer.set_labels(rows, labels)
    t = oracles.normalized(graph.matrix.toarray(), "mean")
    desired = np.linalg.solve(np.eye(60) - t[np.ix_(rest, rest)], t[np.ix_(rest, rows)] @ labels)
    actual = layer([graph.features, graph.adjacency()]).numpy()
    np.testing.assert_allclose(actual[rest], desired, atol=1e-5)
    np.testing.assert_array_equal(actual[rows], labels)


def test_laplacian_penalty_is_the_trace(graph):
    layer, a, h = L.LaplacianRegularization(0.5), graph.matrix.toarray(), graph.features
    layer([h, graph.adjacency()], training=True)
    trace = np.trace(h.T @ (np.diag(a.sum(1)) - a) @ h)
    assert float(layer.losses[0]) == pytest.approx(0.5 * trace / graph.num_edges, rel=1e-4)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: L.GCNConv(0), "`units` must be an integer"),
        (lambda: L.GCNConv(2, normalization="sym"), "'symmetric'.*got 'sym'"),
        (lambda: L.MixHopConv((1, 2)), "a width for each"),
        (lambda: L.MixHopConv(2, powers=(2, 1)), "must rise"),
        (lambda: L.MixHopConv((1, 2, 3), share_kernel=True), "equal `units`"),
        (lambda: L.GATConv(2, dropout=1), r"\[0, 1\)"),
        (lambda: L.GCNConv(2)(tf.ones((3, 2))), r"takes \[features, adjacency\]"),
        (lambda: L.GCNConv(2)([tf.ones((2, 2)), tf.eye(2)]), r"takes \[features, adjacency\]"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_reloaded_model_exports_the_same_signature(graph, tmp_path):
    model, inputs = mixhop_model(), [graph.feature_tensor(), graph.adjacency()]
    model.save(tmp_path / "model.keras")
    keras.models.load_model(tmp_path / "model.keras").export(tmp_path / "export", verbose=False)
    served = tf.saved_model.load(tmp_path / "export")
    np.testing.assert_allclose(served.serve(inputs), model(inputs), atol=1e-6)
