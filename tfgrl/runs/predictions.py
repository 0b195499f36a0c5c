"""A classifier's `predictions.csv`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfgrl.graph import Graph
from tfgrl.models import Classifier
from tfgrl.runs.tables import probability_cells, text_cells, write_csv


def addressable_rows(graph: Graph) -> np.ndarray:
    """The nodes that an id stands for: all, or the source side if the two sides share ids."""
    if graph.is_target is None or pd.Index(graph.ids).is_unique:
        return np.arange(graph.num_nodes)
    return np.flatnonzero(~graph.is_target)


def write_predictions(
    path: Path, classifier: Classifier, graph: Graph, outputs: np.ndarray
) -> None:
    """`id,label,probability` and each class's probability; for regression `id,prediction`."""
    rows = addressable_rows(graph)
    ids, outputs, names = text_cells(graph.ids[rows]), outputs[rows], list(classifier.names)
    if classifier.scorer.task == "regression":
        names = ["prediction"] if len(names) == 1 else _apart(names, ["id"], "prediction")
        write_csv(path, ["id", *names], [ids, *map(pa.array, outputs.T)])
        return
    chosen = classifier.decide(outputs)
    if classifier.scorer.task == "multilabel":
        probability = np.where(chosen, outputs, 1 - outputs).prod(axis=1)
    else:
        probability = outputs[chosen]
    offsets = np.append(0, chosen.sum(axis=1).cumsum()).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, pa.array(names).take(chosen.nonzero()[1]))
    labels = text_cells(pc.binary_join(lists, "|").to_numpy(zero_copy_only=False))
    header = ["id", "label", "probability"]
    numbers = map(probability_cells, [probability, *outputs.T])
    write_csv(path, header + _apart(names, header, "probability"), [ids, labels, *numbers])


def _apart(names: list[str], taken: list[str], prefix: str) -> list[str]:
    """The names, all prefixed if one of them is taken."""
    return [f"{prefix}_{name}" for name in names] if set(names) & set(taken) else names
