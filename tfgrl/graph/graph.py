"""The graph that every method works on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
import tensorflow as tf

from tfgrl.errors import InputError
from tfgrl.graph import tensors
from tfgrl.graph.edges import count_edges, merge_edges
from tfgrl.graph.labels import Labels
from tfgrl.graph.splits import SPLITS

Features: TypeAlias = np.ndarray | sp.csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Nodes with the user's ids, weighted edges, and optional features, labels and splits.

    An edge points from its source to its target, and a layer lets each target read from its
    sources. Build a graph with one of the `from_*` methods or `tfgrl.read_graph`.

    >>> graph = Graph.from_edges(["ann", "bob"], ["bob", "cy"])
    >>> graph.num_nodes, graph.num_edges, graph.rows(["cy", "ann"]).tolist()
    (3, 2, [2, 0])

    Attributes:
        matrix: Float32 edge weights, `matrix[source, target]`; symmetric when undirected.
        ids: The user's id of each row.
        directed: Whether a-b and b-a are different edges.
        features: Float32 `(n, f)`, dense or sparse.
        labels: What is to be predicted.
        splits: Row numbers of the `train`, `validation` and `test` nodes.
        is_target: In a bipartite graph, true for the nodes of the target column. The two sides
            may then use the same ids.
        notes: What was merged or filled in on the way here.
    """

    matrix: sp.csr_array
    ids: np.ndarray
    directed: bool = False
    features: Features | None = None
    labels: Labels | None = None
    splits: Mapping[str, np.ndarray] = field(default_factory=dict)
    is_target: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def from_rows(
        cls,
        sources: np.ndarray,
        targets: np.ndarray,
        weights: Any = None,
        *,
        ids: np.ndarray,
        directed: bool = False,
        **node_data: Any,
    ) -> Self:
        """From edges given as row numbers into `ids`. `node_data` goes to `with_nodes`."""
        if weights is not None:
            weights = np.asarray(pd.to_numeric(np.asarray(weights), errors="coerce"), np.float64)
            _check_length("weights", len(weights), len(sources), "edges")
        matrix, notes = merge_edges(sources, targets, weights, len(ids), directed)
        return cls(matrix, ids, directed, notes=notes).with_nodes(**node_data)

    @classmethod
    def from_edges(
        cls, sources: Any, targets: Any, weights: Any = None, *, ids: Any = None, **options: Any
    ) -> Self:
        """From the ids at both ends of each edge. `options` go to `from_rows`.

        `ids` lists all nodes, in the order of any features and labels. Without it, the nodes are
        the ids that occur, sorted.
        """
        _check_length("targets", len(targets), len(sources), "sources")
        first, second = _index(sources), _index(targets)
        if first.dtype != second.dtype:
            # A common type could be float, which cannot tell large integers apart.
            first, second = first.astype(object), second.astype(object)
        ends = _index(np.concatenate([first, second]))
        if ends.hasnans:
            raise InputError(f"edge {ends.isna().argmax() % len(sources)} lacks an id")
        if ids is None:
            rows, index = pd.factorize(ends, sort=True)
        else:
            index = _index(ids)
            rows = _look_up(index, ends)
        source_rows, target_rows = np.split(rows, 2)
        return cls.from_rows(source_rows, target_rows, weights, ids=index.to_numpy(), **options)

    @classmethod
    def from_scipy(
        cls, matrix: Any, *, directed: bool | None = None, ids: Any = None, **node_data: Any
    ) -> Self:
        """From `matrix[source, target]`, in its node order; directed unless it is symmetric."""
        entries = sp.coo_array(matrix, dtype=np.float64)
        size = entries.shape[0]
        if entries.shape != (size, size):
            raise InputError(f"matrix must be square, got shape {entries.shape}")
        ids = np.arange(size) if ids is None else _index(ids).to_numpy()
        _check_length("ids", len(ids), size, "nodes")
        if directed is None:
            directed = (entries != entries.T).nnz > 0
        graph = cls.from_rows(entries.row, entries.col, entries.data, ids=ids, directed=directed)
        return replace(graph, notes=()).with_nodes(**node_data)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        weight: str | None = "weight",
        features: str | None = None,
        label: str | None = None,
    ) -> Self:
        """From a NetworkX graph, in its node order. The arguments name its attributes."""
        import networkx as nx

        return cls.from_scipy(
            nx.to_scipy_sparse_array(graph, weight=weight),
            directed=graph.is_directed(),
            ids=list(graph),
            features=features and [value for _, value in graph.nodes(data=features)],
            labels=label and [value for _, value in graph.nodes(data=label)],
        )

    @classmethod
    def from_ogb(cls, dataset: Any, *, directed: bool = False) -> Self:
        """From an `ogb.nodeproppred.NodePropPredDataset`, with its labels and official split."""
        graph, labels = dataset[0]
        split = dataset.get_idx_split()
        return cls.from_rows(
            *graph["edge_index"],
            ids=np.arange(graph["num_nodes"]),
            directed=directed,
            features=graph["node_feat"],
            labels=labels,
            splits={"train": split["train"], "validation": split["valid"], "test": split["test"]},
        )

    def with_nodes(
        self, *, features: Any = None, labels: Any = None, splits: Mapping[str, Any] | None = None
    ) -> Self:
        """A copy with the given node data, in row order.

        Args:
            features: A dense or sparse matrix.
            labels: A `Labels`, or anything that `Labels.infer` takes.
            splits: Row numbers or a boolean mask for `train`, `validation` and `test`.
        """
        graph = self
        if features is not None:
            graph = replace(graph, features=self._checked_features(features))
        if labels is not None:
            labels = labels if isinstance(labels, Labels) else Labels.infer(labels)
            _check_length("labels", len(labels.known), self.num_nodes, "nodes")
            graph = replace(graph, labels=labels)
        if splits is not None:
            graph = replace(graph, splits=self._checked_splits(splits))
        return graph

    def with_notes(self, *notes: str) -> Self:
        return replace(self, notes=self.notes + notes)

    @property
    def num_nodes(self) -> int:
        return len(self.ids)

    @property
    def num_edges(self) -> int:
        """The number of edges, an undirected one counted once."""
        return count_edges(self.matrix, self.directed)

    @property
    def weighted(self) -> bool:
        return bool((self.matrix.data != 1).any())

    def rows(self, ids: Any) -> np.ndarray:
        """The row number of each id."""
        return _look_up(_index(self.ids), _index(ids))

    def labelled(self, split: str) -> np.ndarray:
        """The rows of `split` that have a label; none if the graph lacks that split."""
        if self.labels is None:
            raise InputError("the graph has no labels")
        if split not in SPLITS:
            raise InputError(f"unknown split {split!r}: expected one of {', '.join(SPLITS)}")
        rows = self.splits.get(split, np.zeros(0, dtype=np.int64))
        return rows[self.labels.known[rows]]

    def adjacency(self) -> list[tf.Tensor]:
        """The edges as every layer takes them: int64 `(source, target)` rows and raw weights."""
        return tensors.adjacency(self.matrix)

    def feature_tensor(self, sparse: bool = False) -> tf.Tensor | tf.SparseTensor:
        """The features, dense unless `sparse`. Without any, each node's sparse one-hot id."""
        if self.features is None:
            return tensors.sparse_tensor(sp.eye_array(self.num_nodes))
        return (tensors.sparse_tensor if sparse else tensors.dense_tensor)(self.features)

    def dataset(self, split: str, *, sparse: bool = False) -> tf.data.Dataset:
        """One whole-graph batch for `model.fit`, whose loss and metrics count `split` alone."""
        rows = self.labelled(split)
        if self.labels is None or not len(rows):
            raise InputError(f"the graph has no labelled {split} nodes: see tfgrl.draw_splits")
        return tensors.dataset(self.feature_tensor(sparse), self.adjacency(), self.labels, rows)

    def describe(self) -> str:
        """One line on what the graph holds, and on what was merged or filled in."""
        kind = "directed" if self.directed else "undirected"
        kind += " weighted" if self.weighted else ""
        kind += " bipartite" if self.is_target is not None else ""
        parts = [f"{self.num_nodes:,} nodes", f"{self.num_edges:,} {kind} edges"]
        parts.append(f"{'no' if self.features is None else f'{self.features.shape[1]:,}'} features")
        if self.labels is not None:
            parts.append(self.labels.describe())
        if self.splits:
            parts.append(" / ".join(f"{len(rows):,} {name}" for name, rows in self.splits.items()))
        return "; ".join([", ".join(parts), *self.notes])

    def __repr__(self) -> str:
        return f"<Graph: {self.describe()}>"

    def _checked_features(self, features: Any) -> Features:
        if sp.issparse(features):
            matrix = sp.csr_array(features, dtype=np.float32)
        else:
            matrix = np.asarray(features, dtype=np.float32)
            matrix = matrix[:, None] if matrix.ndim == 1 else matrix
        if matrix.ndim != 2:
            raise InputError(f"features must be a matrix, got shape {matrix.shape}")
        _check_length("features", matrix.shape[0], self.num_nodes, "nodes")
        invalid = ~np.isfinite(matrix.sum(axis=1, dtype=np.float64))
        if invalid.any():
            raise InputError(f"a feature of node {self.ids[invalid.argmax()]} is NaN or infinite")
        return matrix

    def _checked_splits(self, splits: Mapping[str, Any]) -> dict[str, np.ndarray]:
        if unknown := set(splits) - set(SPLITS):
            raise InputError(f"unknown split {min(unknown)!r}: expected {', '.join(SPLITS)}")
        every = np.arange(self.num_nodes)
        try:
            rows = {name: every[np.asarray(splits[name])] for name in splits if len(splits[name])}
        except IndexError as error:
            raise InputError(f"splits must be row numbers or masks: {error}") from error
        uses = np.bincount(np.concatenate([every[:0], *rows.values()]))
        if (uses > 1).any():
            raise InputError(f"node {self.ids[uses.argmax()]} is listed twice in the splits")
        return {name: rows[name] for name in SPLITS if name in rows and len(rows[name])}


def _check_length(name: str, actual: int, expected: int, unit: str) -> None:
    if actual != expected:
        raise InputError(f"{name} has {actual:,} rows, but there are {expected:,} {unit}")


def _index(ids: Any) -> pd.Index:
    return pd.Index(ids, tupleize_cols=False)


def _look_up(index: pd.Index, ids: pd.Index) -> np.ndarray:
    if not index.is_unique:
        raise InputError(f"id {index[index.duplicated()][0]} stands for more than one node")
    rows = index.get_indexer(ids)
    if (rows < 0).any():
        raise InputError(f"id {ids[rows.argmin()]} is not a node of the graph")
    return rows
