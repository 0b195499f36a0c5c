import collections

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from tfgrl import Graph, InputError, Labels

edge_rows = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3)), min_size=1)


def weights_by_id(graph):
    return {(graph.ids[a], graph.ids[b]): w for (a, b), w in graph.matrix.todok().items()}


@given(edge_rows, st.booleans())
def test_from_edges_agrees_with_a_dict(rows, directed):
    listed = collections.Counter()
    for a, b, weight in rows:
        listed[a, b] += weight
    expected = dict(+listed)
    if not directed:
        for a, b in list(expected):
            there, back = listed[a, b], listed[b, a]
            if a == b and len(loops := [row[2] for row in rows if row[:2] == (a, a)]) == 2:
                there, back = loops
            expected[a, b] = expected[b, a] = there if there == back else there + back
    graph = Graph.from_edges(*zip(*rows, strict=True), directed=directed)
    assert weights_by_id(graph) == expected
    assert graph.num_edges == sum(directed or a <= b for a, b in expected)
    assert graph.matrix.dtype == np.float32 and graph.matrix.has_canonical_format


@given(edge_rows, st.sampled_from([np.array, sp.coo_matrix, sp.csc_array]), st.booleans())
def test_from_scipy_keeps_the_matrix(rows, form, symmetric):
    dense = np.zeros((6, 6))
    for a, b, weight in rows:
        dense[a, b] = weight
    dense = dense + dense.T if symmetric else dense
    graph = Graph.from_scipy(form(dense))
    np.testing.assert_array_equal(graph.matrix.toarray(), dense)
    assert graph.directed == (dense != dense.T).any() and not graph.notes


class OgbDataset:
    def __init__(self, edges, labels):
        graph = {"edge_index": np.array(edges).T, "num_nodes": 3, "node_feat": np.eye(3)}
        self.item = graph, np.array(labels)

    def __getitem__(self, index):
        return self.item

    def get_idx_split(self):
        return {"train": np.array([2]), "valid": np.array([0]), "test": np.array([1])}


def test_every_input_form_has_the_same_direction():
    expected = {(0, 1): 2, (1, 0): 5}
    for graph in [
        Graph.from_edges([0, 1], [1, 0], [2, 5], directed=True),
        Graph.from_scipy(sp.csr_array([[0, 2], [5, 0]])),
        Graph.from_networkx(nx.DiGraph([(0, 1, {"weight": 2}), (1, 0, {"weight": 5})])),
    ]:
        assert graph.directed and weights_by_id(graph) == expected
    ogb = Graph.from_ogb(OgbDataset([(0, 1)], [[0], [1], [0]]), directed=True)
    assert weights_by_id(ogb) == {(0, 1): 1}


@pytest.mark.parametrize(
    ("sources", "targets", "weights", "weight", "note"),
    [
        ("ab", "ba", None, 1, "merged 1 rows with their reverse"),
        ("ab", "ba", [3, 3], 3, "merged 1 rows with their reverse"),
        ("aa", "bb", [1, 2], 3, "merged 1 repeated rows"),
        ("aaa", "bbb", None, 3, "merged 2 repeated rows"),
    ],
)
def test_duplicates_are_merged_and_reported(sources, targets, weights, weight, note):
    graph = Graph.from_edges(list(sources), list(targets), weights)
    assert weights_by_id(graph) == {("a", "b"): weight, ("b", "a"): weight}
    assert note in graph.describe()


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, 1e300, None, "heavy"])
def test_bad_weight_names_the_edge(weight):
    with pytest.raises(InputError, match="edge 1 "):
        Graph.from_edges([0, 1], [1, 2], [1, weight])


@pytest.mark.parametrize(
    "ids",
    [
        ["ann", "007", "7", "Zoë "],
        [0, 1, 7, 8],
        [0, 10**9, 1, 2],
        [2**70, 2**70 + 1, 1, 2],
        [2**63, -1, 2**63 + 1, -2],
        ["a", 1, "1", 2],
        [(0, 0), (0, 1), (1, 0), (1, 1)],
    ],
    ids=str,
)
def test_ids_come_back_as_given(ids):
    graph = Graph.from_edges(ids[::2], ids[1::2])
    assert graph.matrix.shape == (4, 4)
    assert list(map(repr, graph.ids[graph.rows(ids)].tolist())) == list(map(repr, ids))
    assert weights_by_id(graph)[ids[2], ids[3]] == 1


def test_given_ids_set_the_order_and_keep_lone_nodes():
    graph = Graph.from_edges(["a"], ["b"], ids=["c", "b", "a"], features=[1, 2, 3])
    assert graph.matrix.toarray().tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]
    assert graph.features[graph.rows(["a"])].tolist() == [[3]]


def test_graph_without_edges():
    graph = Graph.from_edges([], [], ids=["a", "b"])
    assert (graph.num_nodes, graph.num_edges) == (2, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"targets": ["b"]}, "targets has 1 rows"),
        ({"targets": ["b", None]}, "edge 1 lacks an id"),
        ({"weights": [1]}, "weights has 1 rows"),
        ({"ids": ["a", "b"]}, "id c is not a node"),
        ({"ids": ["a", "b", "c", "a"]}, "id a stands for more than one"),
        ({"features": np.eye(2)}, "features has 2 rows"),
        ({"features": [0, np.nan, 0]}, "node b is NaN"),
        ({"features": sp.csr_array([[0], [0], [np.inf]])}, "node c is NaN or infinite"),
        ({"labels": [0, 1]}, "labels has 2 rows"),
        ({"splits": {"valid": [0]}}, "unknown split 'valid'"),
        ({"splits": {"train": [3]}}, "row numbers or masks"),
        ({"splits": {"train": [0, 1], "test": [1]}}, "node b is listed twice"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Graph.from_edges(**{"sources": ["a", "b"], "targets": ["b", "c"]} | change)


def test_from_scipy_needs_a_square_matrix():
    with pytest.raises(InputError, match="square"):
        Graph.from_scipy(np.ones((2, 3)))


def test_from_networkx_keeps_order_loops_and_attributes():
    source = nx.Graph()
    source.add_nodes_from([("z", {"x": [1, 2], "y": "cat"}), ("a", {"x": [3, 4]})])
    source.add_weighted_edges_from([("z", "a", 2), ("a", "a", 3)], weight="km")
    graph = Graph.from_networkx(source, weight="km", features="x", label="y")
    assert graph.ids.tolist() == ["z", "a"] and not graph.directed
    assert graph.matrix.toarray().tolist() == [[0, 2], [2, 3]]
    assert graph.features.tolist() == [[1, 2], [3, 4]]
    assert (graph.labels.names, graph.labels.known.tolist()) == (("cat",), [True, False])


def test_from_networkx_with_unlabelled_nodes_among_numbered_classes():
    source = nx.path_graph(3)
    nx.set_node_attributes(source, {0: 10, 2: 9}, "y")
    assert Graph.from_networkx(source, label="y").labels.names == ("9", "10")


def test_from_ogb():
    graph = Graph.from_ogb(OgbDataset([(0, 1), (1, 0)], [[4], [np.nan], [2]]))
    assert graph.num_nodes == 3 and weights_by_id(graph) == {(0, 1): 1, (1, 0): 1}
    assert graph.labels.names == ("2", "4") and graph.features.shape == (3, 3)
    labelled = [graph.labelled(split).tolist() for split in ("train", "validation", "test")]
    assert labelled == [[2], [0], []]


def test_splits_take_masks_or_rows():
    graph = Graph.from_edges([0, 1], [1, 2], splits={"test": [2], "train": [True, False, False]})
    assert {name: rows.tolist() for name, rows in graph.splits.items()} == {
        "train": [0],
        "test": [2],
    }


@pytest.mark.parametrize(
    ("labels", "task", "values", "known"),
    [
        (["dog", None, "cat"], "classification", [1, 0, 0], [1, 0, 1]),
        (["dog", np.nan, "cat"], "classification", [1, 0, 0], [1, 0, 1]),
        ([10, np.nan, 9], "classification", [1, 0, 0], [1, 0, 1]),
        ([True, False], "classification", [1, 0], [1, 1]),
        ([[1, 1], [np.nan, 1]], "multilabel", [[1, 1], [0, 0]], [1, 0]),
        (sp.csr_array([[0, 1], [0, 0]]), "multilabel", [[0, 1], [0, 0]], [1, 1]),
        ([0.5, np.nan], "regression", [[0.5], [0]], [1, 0]),
        ([0.5, None], "regression", [[0.5], [0]], [1, 0]),
        ([[2, 3], [4, 5]], "regression", [[2, 3], [4, 5]], [1, 1]),
    ],
)
def test_labels_infer_their_task(labels, task, values, known):
    inferred = Labels.infer(labels)
    assert (inferred.task, inferred.values.tolist(), inferred.known.tolist()) == (
        task,
        values,
        known,
    )


def test_labels_refuse_impossible_values():
    with pytest.raises(InputError, match="0 or 1"):
        Labels.multilabel([[0, 2]])
    with pytest.raises(InputError, match="row 1 is infinite"):
        Labels.regression([0, np.inf])
