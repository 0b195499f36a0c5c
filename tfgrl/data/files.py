"""A graph from the user's edge, node and feature files."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from tfgrl.data.columns import Column, encode
from tfgrl.data.edge_file import EdgeFormat
from tfgrl.data.node_file import Nodes, read_nodes
from tfgrl.data.node_order import Order, order_nodes
from tfgrl.data.tables import listing
from tfgrl.errors import InputError
from tfgrl.graph import Features, Graph


def read_graph(edges: str | Path, nodes: str | Path | None = None, **options: Any) -> Graph:
    """Reads a graph from text, gzip or Parquet files. Its `notes` say what was filled or skipped.

    Args:
        edges: A file with a source, a target and an optional weight in each row.
        nodes: A file with an id in each row. Columns without another use are features.

    Keyword Args:
        label: The node file's label column, or several separated by commas.
        task: `classification`, `multilabel` or `regression`; by default the labels decide.
        features: A .npy or sparse .npz matrix with a row for each row of the node file.
        split: The node file's column of train, validation and test.
        ignore: Columns of the node file that are not features.
        source: The edge file's source column, by name or by position from 1.
        target: Its target column.
        weight: Its weight column, if that is not called weight.
        directed: Whether a-b and b-a are different edges.
        bipartite: Whether the sources and the targets are different nodes even where their ids
            are equal. By default they are if the two columns share no id.
        header: Whether the edge file has a header; needed only where that cannot be told.
        columns: The feature encodings of an earlier `read_files`, to use instead of new ones.

    Raises:
        InputError: With the file, the line or flag, and the cause.
    """
    return read_files(edges, nodes, **options)[0]


def read_files(
    edges: str | Path,
    nodes: str | Path | None = None,
    *,
    label: str | None = None,
    task: str | None = None,
    features: str | Path | None = None,
    split: str | None = None,
    ignore: str | Sequence[str] = (),
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    directed: bool = False,
    bipartite: bool | None = None,
    header: bool | None = None,
    columns: Sequence[Column] | None = None,
) -> tuple[Graph, tuple[Column, ...]]:
    """Like `read_graph`, and also returns how each feature column was encoded."""
    if task and not label:
        raise InputError("--task needs --label")
    if nodes is None:
        needs = {"--label": label, "--features": features, "--split": split, "--ignore": ignore}
        for flag, value in {**needs, "a run with feature columns": columns}.items():
            if value:
                raise InputError(f"{flag} needs a node file: pass --nodes")
    edge_format = EdgeFormat(source, target, weight, header)
    table = edge_format.open(edges)
    listed = None
    if nodes is not None:
        listed = read_nodes(
            nodes, table, label=label, task=task, split=split, ignore=ignore, columns=columns
        )
    node_ids = listed.ids if listed else None
    rows = edge_format.read(table, node_ids)
    del table  # The cells take more memory than the graph.
    if not listed and not len(rows.sources):
        raise InputError(f"{edges} has a header but no edges")
    order = order_nodes(Path(edges), rows, node_ids, bipartite)
    graph = Graph.from_rows(
        order.sources, order.targets, rows.weights, ids=order.ids, directed=directed
    )
    graph = replace(graph, is_target=order.is_target, notes=rows.notes + graph.notes)
    if not listed:
        return graph, ()
    graph = graph.with_notes(*listed.notes, *_unlisted(edges, listed, order))
    return _with_node_data(graph, listed, features), tuple(column for _, column in listed.columns)


def _unlisted(edges: str | Path, nodes: Nodes, order: Order) -> list[str]:
    """A note on the nodes that only the edge file has."""
    count, path = len(nodes.ids), nodes.table.path
    others = order.ids[count:]
    if not len(others):
        return []
    if min(order.sources.min(), order.targets.min()) >= count:
        raise InputError(
            f"no id in {edges} ({listing(others[:3].tolist())}) matches one in {path} "
            f"({listing(order.ids[: min(count, 3)].tolist())}): ids are compared as text, and with "
            "--bipartite the node file describes the source column"
        )
    return [
        f"added {len(others):,} nodes that are not in {path.name}, such as "
        f"{listing([others[0]])}, unlabelled and with filled-in features"
    ]


def _with_node_data(graph: Graph, nodes: Nodes, matrix_path: str | Path | None) -> Graph:
    extra = graph.num_nodes - len(nodes.ids)
    parts = []
    if nodes.columns:
        encoded, filled = encode(nodes.table, nodes.columns, graph.num_nodes)
        parts.append(encoded)
        if filled:
            count, names = sum(filled.values()), listing(list(filled))
            graph = graph.with_notes(f"filled {count:,} missing numbers in {names} with the mean")
    if matrix_path is not None:
        matrix = _read_matrix(Path(matrix_path), nodes)
        if isinstance(matrix, np.ndarray):
            matrix = _pad(matrix, extra)
        else:
            matrix.resize(graph.num_nodes, matrix.shape[1])
        parts.append(matrix)
    labels = nodes.labels
    if labels:
        labels = replace(labels, values=_pad(labels.values, extra), known=_pad(labels.known, extra))
    return graph.with_nodes(features=_join(parts), labels=labels, splits=nodes.splits)


def _read_matrix(path: Path, nodes: Nodes) -> Features:
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == b"PK"
            file.seek(0)
            matrix = sp.load_npz(file) if zipped else np.load(file, allow_pickle=False)
        if zipped and matrix.format in ("csr", "csc"):
            matrix.check_format()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or 'the file is damaged'}") from error
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: --features expects numbers saved by numpy.save or scipy.sparse.save_npz"
        ) from error
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2) or 0 in matrix.shape:
        raise InputError(f"{path}: expected a matrix of numbers, got {matrix.dtype} {matrix.shape}")
    if matrix.shape[0] != len(nodes.ids):
        raise InputError(
            f"{path} has {matrix.shape[0]:,} rows, but {nodes.table.path} has {len(nodes.ids):,}"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = matrix.reshape(len(nodes.ids), -1).astype(np.float32, copy=False)
        matrix = sp.csr_array(matrix) if zipped else matrix
        invalid = ~np.isfinite(matrix.sum(axis=1, dtype=np.float64))
    if invalid.any():
        row = int(invalid.argmax())
        raise InputError(f"{path}, row {row + 1} (node {nodes.ids[row]}): a NaN or infinite value")
    return matrix


def _pad(array: np.ndarray, rows: int) -> np.ndarray:
    return np.pad(array, [(0, rows)] + [(0, 0)] * (array.ndim - 1)) if rows else array


def _join(parts: list[Features]) -> Features | None:
    """The parts side by side, sparse if the sparse ones are the wider."""
    if len(parts) < 2:
        return parts[0] if parts else None
    if sum(part.shape[1] * (1 if sp.issparse(part) else -1) for part in parts) > 0:
        return sp.hstack([sp.csr_array(part) for part in parts], format="csr")
    return np.hstack([part if isinstance(part, np.ndarray) else part.toarray() for part in parts])
