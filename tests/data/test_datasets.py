import gzip
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

from tfgrl import InputError
from tfgrl.data.checksums import SHA256
from tfgrl.data.datasets import DATASETS, canonical_name, load_dataset


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path):
    monkeypatch.setenv("TFGRL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("pooch.HTTPDownloader", lambda *_, **__: pytest.fail("tried to download"))


def write_ogb(folder, changes=()):
    files = {
        "raw/num-node-list": "4\n",
        "raw/edge": "0,1\n1,0\n1,2\n1,2\n",
        "raw/node-feat": "0.5,1\n2,3\n4,5\n6,7\n",
        "raw/node-label": "2\n0\n1\n2\n",
        "split/time/train": "3\n0\n",
        "split/time/valid": "1\n",
        "split/time/test": "2\n",
    } | dict(changes)
    for name, text in files.items():
        if text is not None:
            path = folder / f"{name}.csv.gz"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(text.encode(), mtime=0))


def refusal(*arguments):
    with pytest.raises(InputError) as caught:
        load_dataset(*arguments)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_names_match_in_any_case_and_with_either_dash():
    for key in DATASETS:
        assert canonical_name(key.upper().replace("-", "_")) == key
        assert canonical_name(key.replace("_", "-")) == key


@pytest.mark.parametrize(
    ("name", "hint"),
    [("coar", "cora"), ("airports", "usa-airports"), ("ogbn-arxv", "ogbn-arxiv"), ("zzz", "texas")],
)
def test_unknown_name_gives_the_closest(name, hint):
    assert hint in refusal(name)


def test_every_dataset_is_documented_and_every_checksum_used():
    page = (Path(__file__).parents[2] / "docs/datasets.md").read_text()
    assert all(f"`{name}`" in page for name in DATASETS)
    assert set(SHA256) <= {path for dataset in DATASETS.values() for path in dataset.files}


def test_homophily_needs_no_files():
    assert load_dataset("homophily", split=3).num_nodes == 5000


@pytest.mark.parametrize("name", ["ogbn-arxiv", "ogbn-products", "ogbn-my-own"])
def test_ogb_layout(tmp_path, name):
    mapping = {"mapping/labelidx2kind": 'label idx,kind\n0,"Toys, games"\n1,\n2,Books\n'}
    write_ogb(tmp_path / name.replace("-", "_"), mapping)
    graph = load_dataset(name, tmp_path)
    assert graph.matrix.toarray().tolist() == [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0] * 4]
    assert graph.features.tolist() == [[0.5, 1], [2, 3], [4, 5], [6, 7]]
    assert graph.labels.values.tolist() == [2, 0, 1, 2]
    assert graph.labels.names == ("Toys, games", "1", "Books")
    assert [rows.tolist() for rows in graph.splits.values()] == [[3, 0], [1], [2]]


def test_ogb_multiple_labels_without_features(tmp_path):
    changes = {"raw/node-feat": None, "raw/node-label": "0,1\n1,1\n0,0\n1,0\n"}
    write_ogb(tmp_path / "ogbn_proteins", changes)
    graph = load_dataset("ogbn-proteins", tmp_path)
    assert graph.features is None and graph.labels.task == "multilabel"


def test_ogb_blank_label_is_unlabelled(tmp_path):
    write_ogb(tmp_path / "ogbn_arxiv", {"raw/node-label": "2\n\n1\n2\n"})
    assert load_dataset("ogbn-arxiv", tmp_path).labels.known.tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("raw/edge", None),
        ("raw/edge", "0,4\n"),
        ("raw/edge", "0,1\n2\n"),
        ("raw/node-feat", "1,2\n"),
        ("raw/node-label", "0\n"),
        ("split/time/valid", "0\n"),
        ("split/time/test", "4\n"),
    ],
)
def test_ogb_file_that_does_not_fit_is_named(tmp_path, name, text):
    write_ogb(tmp_path / "ogbn_arxiv", {name: text})
    assert f"{name}.csv.gz" in refusal("ogbn-arxiv", tmp_path)


def test_arrays_never_load_pickles(tmp_path):
    (tmp_path / "heterophilous").mkdir()
    np.savez(tmp_path / "heterophilous/texas.npz", node_features=np.array([{}]))
    assert "allow_pickle=False" in refusal("texas", tmp_path)


def test_a_pickle_that_names_a_function_is_refused(tmp_path):
    (tmp_path / "cora").mkdir()
    for path in DATASETS["cora"].files:
        (tmp_path / path).write_bytes(pickle.dumps(print))
    assert "ind.cora.graph (refused to load builtins.print" in refusal("cora", tmp_path)


# Nodes, edges with self-loops, features, classes or labels, and the sizes of the first split.
COUNTS = {
    "cora": (2708, 5278, 1433, 7, [140, 500, 1000]),
    "citeseer": (3327, 4552 + 124, 3703, 6, [120, 500, 1000]),
    "pubmed": (19717, 44324 + 3, 500, 3, [60, 500, 1000]),
    "actor": (7600, 26659, 932, 5, [3648, 2432, 1520]),
    "chameleon_filtered": (890, 8854, 2325, 5, [409, 287, 194]),
    "texas": (183, 279, 1703, 5, [87, 59, 37]),
    "wisconsin": (251, 450, 1703, 5, [120, 80, 51]),
    "minesweeper": (10000, 39402, 7, 2, [5000, 2500, 2500]),
    "gnn-benchmark-cora": (2708, 5278, 1433, 7, []),
    "blogcatalog": (10312, 333983, None, 39, []),
    "wikipedia-pos": (4777, 92295 + 222, None, 40, []),
    "ppi-node2vec": (3890, 37845 + 894, None, 50, []),
    "brazil-airports": (131, 1074, None, 4, []),
    "europe-airports": (399, 5995, None, 4, []),
    "usa-airports": (1190, 13599, None, 4, []),
    "mixhop-synthetic-h0.1": (5000, 29798, 2, 10, [1667, 1667, 1666]),
    "mixhop-synthetic-h0.5": (5000, 29798, 2, 10, [1667, 1667, 1666]),
    "mixhop-synthetic-h0.9": (5000, 29798, 2, 10, [1667, 1667, 1666]),
    "ogbn-arxiv": (169343, 1157799, None, 40, [90941, 29799, 48603]),
}


@pytest.mark.parametrize("name", COUNTS)
def test_published_counts(data_dir, name):
    graph = load_dataset(name, data_dir)
    width = None if graph.features is None else graph.features.shape[1]
    sizes = [len(rows) for rows in graph.splits.values()]
    assert (graph.num_nodes, graph.num_edges, width, len(graph.labels.names), sizes) == COUNTS[name]
    assert f"{graph.num_nodes:,}" in DATASETS[name].summary
    assert bool(DATASETS[name].num_splits) == bool(sizes)
    assert not graph.directed and (graph.matrix != graph.matrix.T).nnz == 0
    assert graph.matrix.dtype == np.float32 and graph.matrix.has_canonical_format
    assert (graph.matrix.data == 1).all() == (name != "wikipedia-pos")
    assert (~graph.labels.known).sum() == (15 if name == "citeseer" else 0)


@pytest.mark.parametrize(("name", "share"), [("cora", 0.81), ("citeseer", 0.74), ("pubmed", 0.8)])
def test_planetoid_test_rows_reach_their_nodes(data_dir, name, share):
    graph = load_dataset(name, data_dir)
    test = graph.splits["test"]
    rows, neighbours = graph.matrix[test].nonzero()
    labels = graph.labels.values
    assert (labels[test[rows]] == labels[neighbours]).mean() == pytest.approx(share, abs=0.03)
    # Word counts of the other nodes predict a test node's class only if its features are its own.
    assert sp.issparse(graph.features)
    others = np.setdiff1d(np.flatnonzero(graph.labels.known), test)
    counts = graph.features[others].T @ np.eye(labels.max() + 1)[labels[others]] + 0.1
    guesses = (graph.features[test] @ np.log(counts / counts.sum(axis=0))).argmax(axis=1)
    assert (guesses == labels[test]).mean() > 0.6


def test_split_number_wraps_around(data_dir):
    train = [load_dataset("texas", data_dir, split=n).splits["train"].tolist() for n in (0, 1, 11)]
    assert train[0] != train[1] == train[2]


def test_published_ids_and_class_names_are_kept(data_dir):
    assert load_dataset("ogbn-arxiv", data_dir).labels.names[:2] == ("arxiv cs na", "arxiv cs mm")
    cora = load_dataset("gnn-benchmark-cora", data_dir)
    assert (cora.ids[0], cora.labels.names[0]) == ("1000012", "Case_Based")
    airports = load_dataset("usa-airports", data_dir)
    edges = np.loadtxt(data_dir / "airports/usa-airports.edgelist", dtype=int)
    assert airports.matrix[airports.rows(edges[:, 0]), airports.rows(edges[:, 1])].all()


@pytest.mark.parametrize(
    "name",
    [
        "cora",
        "texas",
        "gnn-benchmark-cora",
        "ppi-node2vec",
        "usa-airports",
        "mixhop-synthetic-h0.1",
    ],
)
def test_damaged_file_is_named(data_dir, tmp_path, name):
    files = list(DATASETS[name].files)
    (tmp_path / files[0]).parent.mkdir()
    for file in files:
        shutil.copyfile(data_dir / file, tmp_path / file)
    for path in (tmp_path / file for file in files):
        whole = path.read_bytes()
        for damaged in (b"", whole[: len(whole) // 2].rstrip(), b"<html>Not found</html>\n"):
            path.write_bytes(damaged)
            assert str(path) in refusal(name, tmp_path)
        path.write_bytes(whole)
