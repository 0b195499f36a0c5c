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

from tfgrl.data.columns import Column
from tfgrl.errors import InputError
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
        "input": {
            **source,
            "summary": graph.describe(),
            "directed": graph.directed,
            "weighted": graph.weighted,
        },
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
    write_json(folder / "ids.json", classifier.nodes)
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
            json.loads((folder / "ids.json").read_text(encoding="utf-8")),
            findings=record["findings"],
        )
        columns = tuple(Column(**column) for column in record["columns"])
        return StoredRun(classifier, columns, record["input"])
    except (OSError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise InputError(f"--run={folder} is damaged or incomplete: {error}") from error
