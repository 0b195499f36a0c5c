"""The datasets that can be loaded by name."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tfgrl.data import download, formats
from tfgrl.data.synthetic import homophily_graph
from tfgrl.errors import InputError
from tfgrl.graph import Graph

_PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data"
_HETEROPHILOUS = "https://github.com/yandex-research/heterophilous-graphs/raw/main/data"
_GNN_BENCHMARK = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"
_DEEPWALK = "https://github.com/phanein/deepwalk/raw/master/example_graphs"
_NODE2VEC = "https://snap.stanford.edu/node2vec"
_STRUC2VEC = "https://github.com/leoribeiro/struc2vec/raw/master/graph"
_MIXHOP = "https://github.com/samihaija/mixhop/raw/master/data/synthetic"
_OGB = "https://snap.stanford.edu/ogb/data/nodeproppred"


@dataclass(frozen=True)
class Dataset:
    """How to get one named graph.

    Attributes:
        summary: One line for a listing.
        read: Takes the paths of `files`, in order, and `split=` if there are several splits.
        files: The address of each file, by its path in the data folder.
        num_splits: How many splits were published; 0 if none.
        metric: What its published figures measure.
    """

    summary: str
    read: Callable[..., Graph]
    files: Mapping[str, str] = field(default_factory=dict)
    num_splits: int = 1
    metric: str = "accuracy"


def _files(folder: str, address: str, *names: str) -> dict[str, str]:
    return {f"{folder}/{name}": f"{address}/{name}" for name in names}


def _planetoid(name: str, summary: str) -> Dataset:
    names = (f"ind.{name}.{part}" for part in formats.PLANETOID_PARTS)
    return Dataset(summary, formats.read_planetoid, _files(name, _PLANETOID, *names))


def _heterophilous(name: str, summary: str, metric: str = "accuracy") -> Dataset:
    files = _files("heterophilous", _HETEROPHILOUS, f"{name}.npz")
    return Dataset(summary, formats.read_heterophilous, files, num_splits=10, metric=metric)


def _mat(path: str, url: str, summary: str) -> Dataset:
    return Dataset(summary, formats.read_mat, {path: url}, num_splits=0, metric="micro_f1")


def _airports(place: str, summary: str) -> Dataset:
    names = f"{place}-airports.edgelist", f"labels-{place}-airports.txt"
    return Dataset(summary, formats.read_airports, _files("airports", _STRUC2VEC, *names), 0)


def _mixhop(homophily: float) -> Dataset:
    names = (f"ind.n5000-h{homophily}-c10.{part}" for part in ("graph", "allx", "ally"))
    summary = f"MixHop's released graph of homophily {homophily}: 5,000 nodes, 10 classes"
    return Dataset(summary, formats.read_mixhop, _files("mixhop-synthetic", _MIXHOP, *names))


def _ogb(name: str, summary: str, metric: str = "accuracy") -> Dataset:
    return Dataset(summary, formats.read_ogb, {f"ogbn_{name}": f"{_OGB}/{name}.zip"}, metric=metric)


DATASETS: Mapping[str, Dataset] = {
    "homophily": Dataset("generated, no download: 5,000 nodes, 10 classes", homophily_graph),
    "cora": _planetoid("cora", "citations: 2,708 papers, 7 classes"),
    "citeseer": _planetoid("citeseer", "citations: 3,327 papers, 6 classes"),
    "pubmed": _planetoid("pubmed", "citations: 19,717 papers, 3 classes"),
    "actor": _heterophilous("actor", "heterophilous: 7,600 actors, 5 classes"),
    "chameleon_filtered": _heterophilous(
        "chameleon_filtered", "heterophilous: 890 Wikipedia pages, 5 classes"
    ),
    "texas": _heterophilous("texas", "heterophilous: 183 web pages, 5 classes"),
    "wisconsin": _heterophilous("wisconsin", "heterophilous: 251 web pages, 5 classes"),
    "minesweeper": _heterophilous(
        "minesweeper", "synthetic grid: 10,000 cells, 2 classes", "roc_auc"
    ),
    "gnn-benchmark-cora": Dataset(
        "Cora with paper ids and class names, without a split: 2,708 papers, 7 classes",
        formats.read_gnn_benchmark,
        _files("gnn-benchmark-cora", _GNN_BENCHMARK, "cora.npz"),
        num_splits=0,
    ),
    "blogcatalog": _mat(
        "blogcatalog/blogcatalog.mat",
        f"{_DEEPWALK}/blogcatalog.mat",
        "friendships: 10,312 bloggers, 39 labels, no features",
    ),
    "wikipedia-pos": _mat(
        "wikipedia-pos/POS.mat",
        f"{_NODE2VEC}/POS.mat",
        "weighted co-occurrence: 4,777 words, 40 labels, no features",
    ),
    "ppi-node2vec": _mat(
        "ppi-node2vec/PPI.mat",
        f"{_NODE2VEC}/Homo_sapiens.mat",
        "interactions: 3,890 proteins, 50 labels, no features",
    ),
    "brazil-airports": _airports("brazil", "flights: 131 airports, 4 classes, no features"),
    "europe-airports": _airports("europe", "flights: 399 airports, 4 classes, no features"),
    "usa-airports": _airports("usa", "flights: 1,190 airports, 4 classes, no features"),
    **{f"mixhop-synthetic-h{homophily}": _mixhop(homophily) for homophily in (0.1, 0.5, 0.9)},
    "ogbn-arxiv": _ogb("arxiv", "citations: 169,343 papers, 40 classes"),
    "ogbn-products": _ogb("products", "co-purchases: 2,449,029 products, 47 classes"),
    "ogbn-proteins": _ogb(
        "proteins", "associations: 132,534 proteins, 112 labels, no features", "roc_auc"
    ),
}


def canonical_name(name: str) -> str:
    """The key of `DATASETS` that `name` spells, in any letter case and with - and _ alike.

    Any other `ogbn-*` name passes too, since `load_dataset` may find a folder for it.

    >>> canonical_name("OGBN_arxiv"), canonical_name("Chameleon-Filtered")
    ('ogbn-arxiv', 'chameleon_filtered')
    """
    keys = {_plain(key): key for key in DATASETS}
    plain = _plain(name)
    if plain not in keys and not re.fullmatch(r"ogbn-[\w-]+", plain):
        raise InputError(_unknown(name))
    return keys.get(plain, plain)


def load_dataset(name: str, data_dir: str | Path | None = None, *, split: int = 0) -> Graph:
    """Loads a named graph, downloading any file that is absent to the user's cache.

    Args:
        name: A key of `DATASETS`, or the name of another `ogbn-*` folder on disk.
        data_dir: Where to look before the cache; by default `TFGRL_DATA`. Never written to.
        split: Which published split to use, modulo their number. A dataset that was published
            without one comes without splits.
    """
    key = canonical_name(name)
    if key not in DATASETS:
        folder = key.replace("-", "_")
        if path := download.find(folder, data_dir):
            return formats.read_ogb(path)
        raise InputError(f"{_unknown(name)}; or put OGB's folder {folder} in the data folder")
    dataset = DATASETS[key]
    paths = [download.fetch(relative, url, data_dir) for relative, url in dataset.files.items()]
    if dataset.num_splits > 1:
        return dataset.read(*paths, split=split % dataset.num_splits)
    return dataset.read(*paths)


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _unknown(name: str) -> str:
    plain = _plain(name)
    close = [key for key in DATASETS if plain in _plain(key)]
    close = close or difflib.get_close_matches(plain, DATASETS)
    hint = f"closest is {' or '.join(close)}" if close else f"expected {', '.join(DATASETS)}"
    return f"unknown dataset {name!r}: {hint}"
