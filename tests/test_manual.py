"""The manual's Python examples run as written."""

import re
from pathlib import Path

import numpy as np
import pytest

import tfgrl
from tfgrl.training import Training

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(page):
        names = {}
        for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
            exec(code, names)
        return names

    return run


def test_readme(run_page):
    assert run_page("README.md")["model"].history.history["val_accuracy"][-1] > 0.5


def test_python(run_page):
    assert run_page("docs/python.md")["probabilities"].argmax(axis=1)[[0, 3]].tolist() == [0, 1]


def test_serving(run_page):
    graph = tfgrl.data.homophily_graph(nodes=100)
    classifier = tfgrl.models.fit_classifier(graph, training=Training(5))
    tfgrl.runs.export_classifier("run/saved_model", classifier, graph)
    request = tfgrl.Graph.from_edges([0, 2], [1, 0], features=[[310, 20], [-150, 260], [280, -40]])
    served = run_page("docs/serving.md")["answer"]["probabilities"]
    np.testing.assert_allclose(served, classifier.predict(request), atol=1e-5)


def test_the_public_names_stay():
    contract = {
        tfgrl: "Graph read_graph load_dataset layers linalg",
        tfgrl.Graph: "from_edges from_scipy from_networkx from_ogb adjacency dataset",
        tfgrl.layers: "adjacency_input MixHopConv NGCN GCNConv SAGEConv GATConv",
    }
    for owner, names in contract.items():
        assert set(names.split()) <= set(dir(owner))


def test_operators(run_page):
    names = run_page("docs/operators.md")
    s, u, v, _ = names["result"]
    np.testing.assert_allclose(names["walks"] @ v, u * s, atol=1e-3)
