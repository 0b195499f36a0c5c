"""Writing and reading the run folder of a classifier."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import keras
import numpy as np
import pandas as pd
import scipy.sparse as sp

from tfgrl.data.columns import Column
from tfgrl.errors import InputError
from tfgrl.graph import Graph
from tfgrl.models import Classifier
from tfgrl.runs.folder import FORMAT_VERSION, read_record, write_json
from tfgrl.runs.predictions import write_predictions
from tfgrl.runs.report import write_report
from tfgrl.runs.results import Result, best_of, summarize
from tfgrl.runs.serving import export_classifier, input_names
from tfgrl.training import Scorer


def write_run(
    folder: Path,
    results: Sequence[Result],
    *,
    columns: Sequence[Column],
    source: dict[str, Any],
    config: str,
    warnings: Sequence[str],
    started: float,
) -> dict[str, Any]:
    """Fills a run folder with the model that was best on validation, and returns the metrics.

    Args:
        results: One per seed.
        columns: The encodings of the node file's feature columns.
        source: Where the graph came from, for `run.json`.
        config: The text of `config.gin`.
        warnings: What the user should check, for `run.json` and the report.
        started: The `time.perf_counter()` at which reading began.
    """
    best, metrics = best_of(results), summarize(results)
    classifier, graph = best.classifier, best.graph
    names = input_names(columns)
    record = {
        "format_version": FORMAT_VERSION,
        "tfgrl": version("tfgrl"),
        "command": "classify",
        "input": {**source, "summary": graph.describe(), "directed": graph.directed},
        "columns": [asdict(column) for column in columns],
        "column_inputs": {c.name: name for c, name in zip(columns, names, strict=True)},
        "seeds": [result.seed for result in results],
        "saved_seed": best.seed,
        "classes": classifier.names,
        "scorer": asdict(classifier.scorer),
        "thresholds": classifier.thresholds.tolist(),
        "tied": classifier.tied,
        "hops": None if classifier.tied else classifier.hops,
        "findings": classifier.findings,
        "warnings": list(warnings),
    }
    write_json(folder / "run.json", record)
    write_json(folder / "ids.json", _keys(graph, source).tolist() if classifier.tied else None)
    (folder / "config.gin").write_text(config, encoding="utf-8")
    write_predictions(folder / "predictions.csv", classifier, graph, best.outputs)
    classifier.model.save(folder / "model.keras")
    export_classifier(folder / "saved_model", classifier, graph, columns)
    write_report(folder / "report.html", best, metrics, record, config)
    metrics["seconds"] = time.perf_counter() - started
    write_json(folder / "metrics.json", metrics)
    return metrics


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A classifier from a run folder, with what it takes to read new files as it read its own."""

    classifier: Classifier
    columns: tuple[Column, ...]
    source: dict[str, Any]
    ids: list[str] | None

    def predict(self, graph: Graph) -> np.ndarray:
        """The output for each node of `graph`. A tied model takes only nodes that it knows."""
        if self.ids is None:
            return self.classifier.predict(graph)
        rows = pd.Index(self.ids).get_indexer(_keys(graph, self.source))
        if (rows < 0).any():
            raise InputError(
                f"node {graph.ids[rows.argmin()]} was not in the training graph, and this model "
                "scores only those: train on the new graph, or with features"
            )
        shape = len(self.ids), graph.num_nodes
        place = sp.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))), shape)
        # A tied model either has a feature per node or reads none.
        features = sp.eye_array(shape[0], self.classifier.model.inputs[0].shape[1], format="csr")
        whole = Graph(place @ graph.matrix @ place.T, np.array(self.ids), graph.directed, features)
        return self.classifier.predict(whole)[rows]


def load_run(folder: str | Path) -> StoredRun:
    """Opens the run folder that `tfgrl classify` wrote."""
    folder = Path(folder)
    record = read_record(folder)
    try:
        classifier = Classifier(
            keras.saving.load_model(folder / "model.keras", compile=False, safe_mode=True),
            tuple(record["classes"]),
            Scorer(**record["scorer"]),
            np.array(record["thresholds"], np.float32),
            record["tied"],
            findings=record["findings"],
        )
        columns = tuple(Column(**column) for column in record["columns"])
        ids = json.loads((folder / "ids.json").read_text(encoding="utf-8"))
        return StoredRun(classifier, columns, record["input"], ids)
    except (OSError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise InputError(f"--run={folder} is damaged or incomplete: {error}") from error


def _keys(graph: Graph, source: dict[str, Any]) -> np.ndarray:
    """The ids as text; under `--bipartite` a target's ends in a line break, which no id has."""
    ids = graph.ids.astype(np.dtypes.StringDType())
    if source.get("options", {}).get("bipartite") and graph.is_target is not None:
        ids = np.where(graph.is_target, ids + "\n", ids)
    return ids.astype(object)
