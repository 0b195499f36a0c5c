"""One suite for every graph layer. A new layer needs one entry in CASES."""

import subprocess
import sys
from typing import NamedTuple

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tfgrl
from tests.layers import oracles
from tfgrl import layers as L

FEATURES = 5


class Case(NamedTuple):
    make: object
    oracle: object
    pack: object = lambda x: x
    takes_sparse: bool = True


def gcn_tower(**options):
    return [L.GCNConv(3, activation="tanh", **options), L.GCNConv(2, **options)]


def sage_tower(**options):
    shared = {"normalization": "random_walk", "l2_normalize": True, **options}
    return [L.SAGEConv(3, activation="tanh", **shared), L.SAGEConv(2, **shared)]


CASES = {
    "gcn_narrow": Case(lambda **o: L.GCNConv(3, activation="tanh", **o), oracles.gcn),
    "gcn_wide_sum": Case(lambda **o: L.GCNConv(8, normalization="sum", **o), oracles.gcn),
    "sgc": Case(lambda **o: L.GCNConv(3, hops=3, **o), oracles.gcn),
    "sage_narrow": Case(lambda **o: L.SAGEConv(2, activation="tanh", **o), oracles.sage),
    "sage_wide": Case(lambda **o: L.SAGEConv(8, l2_normalize=True, **o), oracles.sage),
    "mixhop_narrow": Case(
        lambda **o: L.MixHopConv((2, 0, 1, 2), (0, 1, 2, 4), use_bias=True, **o), oracles.mixhop
    ),
    "mixhop_wide_shared": Case(lambda **o: L.MixHopConv(6, share_kernel=True, **o), oracles.mixhop),
    "gat": Case(lambda **o: L.GATConv(3, heads=2, activation="tanh", **o), oracles.gat),
    "gat_mean": Case(lambda **o: L.GATConv(2, heads=3, concat=False, **o), oracles.gat),
    "gcnii": Case(
        lambda **o: L.GCNIIConv(activation="tanh", **o), oracles.gcnii, lambda x: [x, 2 * x], False
    ),
    "laplacian": Case(
        lambda **o: L.LaplacianRegularization(0.1, **o), lambda _, x, a: x, takes_sparse=False
    ),
    "ngcn": Case(
        lambda **o: L.NGCN(gcn_tower(**o), 4, powers=(0, 1, 3), replicas=2, **o), oracles.ngcn
    ),
    "nsage": Case(
        lambda **o: L.NGCN(sage_tower(**o), powers=(1, 2), replicas=2, head="attention", **o),
        oracles.ngcn,
    ),
    "ngat": Case(
        lambda **o: L.NGCN(
            [L.GATConv(2, **o), L.MixHopConv(1, **o)], powers=(0, 2), replicas=1, head=None, **o
        ),
        oracles.ngcn,
    ),
}
every_layer = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def random_graph(nodes, edges, seed=0, dtype="float32"):
    """Directed, unordered, with loops and repeats; the last node is isolated and all zero."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(nodes, FEATURES)).astype(dtype)
    x[-1] = 0
    pairs = rng.integers(0, nodes - 1, (edges, 2))
    return x, [pairs, rng.uniform(0.5, 2, edges).astype(dtype)]


def tensors(structure):
    return tf.nest.map_structure(tf.constant, structure)


def built(case, **options):
    keras.utils.set_random_seed(0)
    x = keras.Input((FEATURES,), dtype=options.get("dtype"))
    layer, adjacency = case.make(**options), L.adjacency_input()
    model = keras.Model([x, adjacency], layer([case.pack(x), adjacency]))
    rng = np.random.default_rng(1)
    layer.set_weights([rng.normal(size=w.shape) * 0.5 for w in layer.get_weights()])
    return layer, model


def expected(case, layer, x, adjacency):
    return case.oracle(layer, case.pack(x.astype(float)), oracles.dense(*adjacency, len(x)))


def assert_close(actual, desired):
    np.testing.assert_allclose(actual, desired, rtol=1e-3, atol=1e-4)


@every_layer
def test_matches_dense_algebra_on_any_edge_list(case):
    layer, model = built(case)

    @settings(max_examples=10)
    @given(st.integers(2, 9), st.integers(0, 30), st.integers(0, 99))
    def check(nodes, edges, seed):
        x, adjacency = random_graph(nodes, edges, seed)
        assert_close(model(tensors([x, adjacency])), expected(case, layer, x, adjacency))

    check()


@every_layer
@pytest.mark.parametrize("directed", [True, False])
def test_graph_adjacency_and_sparse_features(case, directed):
    layer, _ = built(case)
    x, (pairs, weights) = random_graph(7, 12)
    graph = tfgrl.Graph.from_edges(*pairs.T, weights, ids=range(7), directed=directed)
    features = case.pack(tf.constant(x))
    if case.takes_sparse:
        ordered = tf.sparse.from_dense(x)
        features = tf.SparseTensor(ordered.indices[::-1], ordered.values[::-1], x.shape)
    desired = case.oracle(layer, case.pack(x), graph.matrix.toarray().T)
    assert_close(layer([features, graph.adjacency()]), desired)


@every_layer
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
def test_gradients_match_finite_differences(case, wrap):
    layer, _ = built(case, dtype="float64")
    x, (pairs, weights) = random_graph(6, 14, dtype="float64")
    inputs = [tf.Variable(x + 0.1), tf.Variable(weights)]
    variables = inputs + [w.value for w in layer.trainable_weights]

    def loss():
        features, edge_weights = map(tf.convert_to_tensor, inputs)
        output = layer([case.pack(features), (tf.constant(pairs), edge_weights)], training=True)
        return tf.reduce_sum(tf.sin(output)) + sum(layer.losses)

    def gradients():
        with tf.GradientTape() as tape:
            value = loss()
        return [tf.convert_to_tensor(g) for g in tape.gradient(value, variables)]

    rng = np.random.default_rng(0)
    for variable, gradient in zip(variables, wrap(gradients)(), strict=True):
        step = 1e-6 * rng.normal(size=variable.shape)
        variable.assign_add(step)
        above = loss()
        variable.assign_sub(2 * step)
        below = loss()
        variable.assign_add(step)
        assert np.sum(gradient * step) == pytest.approx(
            float(above - below) / 2, rel=1e-4, abs=1e-12
        )


@every_layer
@pytest.mark.filterwarnings("error")
def test_no_edges_and_a_zero_row(case):
    keras.utils.set_random_seed(0)
    layer = case.make()
    x, adjacency = tensors(random_graph(2, 0))
    with tf.GradientTape() as tape:
        tape.watch(x)
        output = layer([case.pack(x), adjacency])
    assert np.isfinite(output).all() and not np.any(output[-1])
    assert all(np.isfinite(g).all() for g in tape.gradient(output, [x, *layer.trainable_weights]))


@every_layer
def test_fit_lowers_the_loss(case):
    _, inner = built(case)
    model = keras.Model(inner.input, keras.layers.Dense(2)(inner.output))
    x, (pairs, _) = random_graph(40, 60)
    graph = tfgrl.Graph.from_edges(
        *pairs.T, ids=range(40), features=x, labels=x[:, 0] > 0, splits={"train": range(30)}
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.03), loss)
    history = model.fit(graph.dataset("train"), epochs=20, shuffle=False, verbose=0).history
    assert history["loss"][-1] < 0.95 * history["loss"][0]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Every layer saved and exported after a call on 5 nodes, with its output on 7."""
    folder = tmp_path_factory.mktemp("stored")
    x, (pairs, weights) = larger = random_graph(7, 15, seed=3)
    np.savez(folder / "request.npz", x=x, pairs=pairs, weights=weights)
    for name, case in CASES.items():
        layer, model = built(case)
        model(tensors(list(random_graph(5, 8))))
        model.save(folder / f"{name}.keras")
        model.export(folder / name, verbose=False)
        np.save(folder / f"{name}.npy", expected(case, layer, *larger))
    return folder


RELOAD = """
import sys, numpy as np, tensorflow as tf
{setup}
x, pairs, weights = map(tf.constant, np.load("request.npz").values())
for name in sys.argv[1:]:
    model = {load}
    output = getattr(model, "serve", model)([x, [pairs, weights]])
    np.testing.assert_allclose(output, np.load(name + ".npy"), 1e-3, 1e-4, err_msg=name)
"""


@pytest.mark.parametrize(
    "setup, load",
    [
        ("import keras, tfgrl", "keras.models.load_model(name + '.keras')"),
        ("sys.modules['tfgrl'] = None", "tf.saved_model.load(name)"),
    ],
    ids=["keras", "saved_model"],
)
def test_reloads_in_a_new_process_on_another_graph(stored, setup, load):
    command = [sys.executable, "-c", RELOAD.format(setup=setup, load=load), *CASES]
    result = subprocess.run(command, cwd=stored, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]


@every_layer
def test_an_edge_out_of_range_is_an_error(case):
    _, model = built(case)
    x, (pairs, weights) = random_graph(4, 3)
    pairs[0] = (4, 0)
    with pytest.raises(tf.errors.InvalidArgumentError, match="row numbers"):
        model(tensors([x, (pairs, weights)]))
