"""One reader for each format in which the named datasets were published."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

from tfgrl.data.pickles import checked_csr, load_pickle
from tfgrl.data.synthetic import split_in_thirds
from tfgrl.errors import InputError
from tfgrl.graph import SPLITS, Graph, Labels

PLANETOID_PARTS = ("graph", "y", "allx", "ally", "tx", "ty", "test.index")
PLANETOID_VALIDATION_NODES = 500
# Features with fewer nonzeros than this share are kept sparse.
SPARSE_DENSITY = 0.1


def read_planetoid(*paths: Path) -> Graph:
    """The files of `PLANETOID_PARTS`, in that order, with the public split."""
    graph = _read_neighbour_lists(paths[0])
    y, allx, ally, tx, ty = map(_read_pickled_matrix, paths[1:-1])
    with _reading(paths[-1]):
        test = _read_integers(paths[-1]).ravel()
        if len(test) != tx.shape[0]:
            raise ValueError(f"expected {tx.shape[0]:,} node numbers, got {len(test):,}")
        # Moves each stored row to its node. Nodes without a row, as in Citeseer, get zeros.
        nodes = np.concatenate([np.arange(allx.shape[0]), test])
        place = sp.csr_array(
            (np.ones(len(nodes), np.float32), (nodes, np.arange(len(nodes)))),
            shape=(graph.num_nodes, len(nodes)),
        )
    with _reading(paths[0].parent):
        train = np.arange(y.shape[0])
        validation = len(train) + np.arange(PLANETOID_VALIDATION_NODES)
        return graph.with_nodes(
            features=(place @ sp.vstack([allx, tx])).sorted_indices(),
            labels=_from_one_hot((place @ sp.vstack([ally, ty])).toarray()),
            splits={"train": train, "validation": validation, "test": np.sort(test)},
        )


def read_mixhop(neighbours: Path, features: Path, labels: Path) -> Graph:
    """MixHop's synthetic graphs: pickled neighbour lists and two `.npy` arrays."""
    graph = _read_neighbour_lists(neighbours)
    with _reading(features):
        graph = graph.with_nodes(features=np.load(features, allow_pickle=False))
    with _reading(labels):
        classes = _from_one_hot(np.load(labels, allow_pickle=False))
        return graph.with_nodes(labels=classes, splits=split_in_thirds(graph.num_nodes))


def read_heterophilous(path: Path, *, split: int = 0) -> Graph:
    """An `.npz` of edges, features, labels and a row of masks for each split."""
    with _reading(path), _open_npz(path) as arrays:
        features = arrays["node_features"]
        is_sparse = np.count_nonzero(features) < SPARSE_DENSITY * features.size
        masks = [arrays[f"{name}_masks"][split] for name in ("train", "val", "test")]
        return _undirected(arrays["edges"].T, np.arange(len(features))).with_nodes(
            features=sp.csr_array(features) if is_sparse else features,
            labels=Labels.classes(arrays["node_labels"]),
            splits=dict(zip(SPLITS, masks, strict=True)),
        )


def read_gnn_benchmark(path: Path) -> Graph:
    """An `.npz` of two CSR matrices, labels and names. Links lose their direction, as is usual."""
    with _reading(path), _open_npz(path) as arrays:
        return _undirected(_csr(arrays, "adj_").nonzero(), arrays["node_names"]).with_nodes(
            features=_csr(arrays, "attr_"),
            labels=_named(Labels.classes(arrays["labels"]), dict(enumerate(arrays["class_names"]))),
        )


def read_mat(path: Path) -> Graph:
    """A MATLAB file with the weights in `network` and multiple labels in `group`."""
    with _reading(path):
        arrays = scipy.io.loadmat(path, variable_names=["network", "group"])
        network, group = sp.csc_array(arrays["network"]), sp.csc_array(arrays["group"])
        network.check_format(full_check=True)
        group.check_format(full_check=True)
        return Graph.from_scipy(network, labels=Labels.multilabel(group))


def read_airports(edges: Path, labels: Path) -> Graph:
    """An edge list, and a `node label` table that lists every node."""
    with _reading(labels):
        ids, classes = _read_integers(labels, skiprows=1).T
        index = pd.Index(ids)
    with _reading(edges):
        ends = _read_integers(edges)
        rows = index.get_indexer(ends.ravel())
        if (rows < 0).any():
            raise ValueError(f"node {ends.flat[rows.argmin()]} is not in {labels.name}")
        return _undirected(rows.reshape(ends.shape).T, ids).with_nodes(labels=classes)


def read_ogb(folder: Path) -> Graph:
    """A homogeneous node dataset in the Open Graph Benchmark's CSV layout."""
    with _reading(path := folder / "raw/num-node-list.csv.gz"):
        ids = np.arange(_read_csv(path, np.int64).item())
    path = folder / "raw/edge.csv.gz"
    if not path.exists() and (repacked := folder / "adj_full.npz").exists():
        with _reading(repacked), _open_npz(repacked) as arrays:
            graph = _undirected(_csr(arrays).nonzero(), ids)
    else:
        with _reading(path):
            graph = _undirected(_read_csv(path, np.int32).T, ids)
    if (path := folder / "raw/node-feat.csv.gz").exists():
        with _reading(path):
            graph = graph.with_nodes(features=np.ascontiguousarray(_read_csv(path, np.float32)))
    names = _read_ogb_class_names(folder)
    with _reading(path := folder / "raw/node-label.csv.gz"):
        graph = graph.with_nodes(labels=_named(Labels.infer(_read_csv(path, np.float32)), names))
    for scheme in sorted(folder.glob("split/*/train.csv.gz"))[:1]:
        splits = {}
        for name, stem in zip(SPLITS, ("train", "valid", "test"), strict=True):
            with _reading(path := scheme.with_name(f"{stem}.csv.gz")):
                splits[name] = _read_csv(path, np.int64).ravel()
                graph = graph.with_nodes(splits=splits)
    return graph


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Blames `path` for any failure: parsers raise almost anything on damaged bytes."""
    try:
        yield
    except MemoryError as error:
        raise InputError(f"{path} is damaged, or too large for this machine's memory") from error
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing") from error
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"cannot read {path} ({cause}): replace or delete it") from error


def _undirected(ends: Any, ids: np.ndarray) -> Graph:
    """Weight 1 for every pair of rows that is listed, however often and in whichever order."""
    sources, targets = ends
    shape = (len(ids), len(ids))
    listed = sp.csr_array((np.ones(len(sources), bool), (sources, targets)), shape=shape)
    return Graph((listed + listed.T).astype(np.float32).sorted_indices(), ids)


def _from_one_hot(matrix: np.ndarray) -> Labels:
    names = tuple(map(str, range(matrix.shape[1])))
    return Labels("classification", matrix.argmax(axis=1), matrix.sum(axis=1) > 0, names)


def _named(labels: Labels, names: dict[int, str]) -> Labels:
    """Swaps class numbers for names. A class whose name is blank or shared keeps its number."""
    if labels.task != "classification":
        return labels
    named = [str(names.get(int(number), "")) for number in labels.names]
    pairs = zip(named, labels.names, strict=True)
    return replace(labels, names=tuple(a if a and named.count(a) == 1 else b for a, b in pairs))


def _read_neighbour_lists(path: Path) -> Graph:
    with _reading(path):
        lists = load_pickle(path)
        sources = np.repeat(list(lists), list(map(len, lists.values())))
        targets = np.fromiter(itertools.chain.from_iterable(lists.values()), np.int64)
        return _undirected((sources, targets), np.arange(max(lists) + 1))


def _read_pickled_matrix(path: Path) -> sp.csr_array:
    with _reading(path):
        return sp.csr_array(load_pickle(path))


def _read_integers(path: Path, skiprows: int = 0) -> np.ndarray:
    lines = path.read_text().splitlines(keepends=True)[skiprows:]
    if not lines or not lines[-1].endswith("\n"):
        raise ValueError("the file is cut short")
    return np.loadtxt(lines, dtype=np.int64, ndmin=2)


def _read_csv(path: Path, dtype: type) -> np.ndarray:
    # A blank line is a node without a label, so it must keep its row.
    return pd.read_csv(path, header=None, dtype=dtype, skip_blank_lines=False).to_numpy()


def _read_ogb_class_names(folder: Path) -> dict[int, str]:
    for path in sorted(folder.glob("mapping/labelidx2*.csv.gz")):
        with _reading(path):
            return pd.read_csv(path, index_col=0, keep_default_na=False).iloc[:, 0].to_dict()
    return {}


@contextlib.contextmanager
def _open_npz(path: Path) -> Iterator[Any]:
    # np.load would leave its own handle open when the archive is damaged.
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        yield arrays


def _csr(arrays: Any, prefix: str = "") -> sp.csr_array:
    return checked_csr(*(arrays[prefix + key] for key in ("data", "indices", "indptr", "shape")))
