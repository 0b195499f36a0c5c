"""A classifier's self-contained `report.html`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import keras
import numpy as np

from tfgrl.layers import Dropout
from tfgrl.runs import plots
from tfgrl.runs.results import Result
from tfgrl.training.nodes import model_inputs

MAP_NODES = 3000


def write_report(
    path: Path, result: Result, metrics: dict[str, Any], record: dict[str, Any], config: str
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tfgrl.runs", "."), autoescape=True
    )
    findings = result.classifier.findings.items()
    sections = {
        "Training": list(_curves(result)),
        f"On the {result.shown_split} nodes": list(_errors(result)),
        "What the model learned": [
            _map(result),
            *((title, plots.render(plots.bars, values)) for title, values in findings),
        ],
    }
    page = environment.get_template("report.html.jinja")
    text = page.render(metrics=metrics, record=record, config=config, sections=sections)
    path.write_text(text, encoding="utf-8")


def _curves(result: Result) -> Iterator[tuple[str, str]]:
    history, scorer = result.classifier.history, result.classifier.scorer
    if history is None:
        return
    split = (
        "validation" if len(result.graph.labelled("validation")) else "training, without dropout"
    )
    losses = {"training, with penalties": history.loss, split: history.validation_loss}
    yield "Loss", plots.render(plots.curves, losses, history.best_epoch)
    scores = {split: scorer.sign * history.validation_score}
    yield scorer.metric, plots.render(plots.curves, scores, history.best_epoch)


def _errors(result: Result) -> Iterator[tuple[str, str]]:
    classifier, (labels, outputs) = result.classifier, result.shown()
    task, positive = classifier.scorer.task, classifier.scorer.positive
    if task == "regression":
        for name, true, predicted in list(zip(classifier.names, labels.T, outputs.T, strict=True))[
            :4
        ]:
            yield name, plots.render(plots.predicted_against_true, true, predicted)
        return
    if task == "classification":
        chosen, names = (
            classifier.top(outputs),
            classifier.all_names(result.graph),
        )
        yield "Confusion matrix", plots.render(plots.confusion, labels, chosen, names)
        if positive is None:
            return
        subject, targets, scores = names[positive], labels == positive, outputs[:, positive]
    else:
        subject, targets, scores = "all labels", labels.ravel() > 0, outputs.ravel()
    if targets.any() and not targets.all():
        yield f"ROC: {subject}", plots.render(plots.roc, targets, scores)
        yield (
            f"Precision and recall: {subject}",
            plots.render(plots.precision_recall, targets, scores),
        )


def _map(result: Result) -> tuple[str, str]:
    model, vectors, source = result.classifier.model, result.outputs, "outputs"
    # Each hidden layer is followed by dropout; the first dropout is on the features.
    if hidden := [layer for layer in model.layers if isinstance(layer, Dropout)][1:]:
        vectors = keras.Model(model.input, [hidden[-1].output, model.output])(
            model_inputs(result.graph)
        )[0].numpy()
        source = "last hidden layer"
    rows = np.random.default_rng(0).permutation(len(vectors))[:MAP_NODES]
    outputs, names = result.outputs[rows], result.classifier.names
    if result.classifier.scorer.task == "regression":
        colors, names = outputs[:, 0], ()
    else:
        colors = result.classifier.top(outputs)
    title = f"Map of the {source} (principal components), coloured by prediction"
    return title, plots.render(plots.embedding_map, vectors[rows], colors, names)
