"""The scores of a classifier's runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from tfgrl.graph import SPLITS, Graph
from tfgrl.models import Classifier


@dataclass(frozen=True, eq=False)
class Result:
    """One trained classifier, its outputs for all nodes, and its scores."""

    seed: int
    graph: Graph
    classifier: Classifier
    fit_seconds: float
    outputs: np.ndarray
    validation: float | None
    test: float | None

    @classmethod
    def of(cls, seed: int, graph: Graph, classifier: Classifier, fit_seconds: float) -> Self:
        outputs = classifier.predict(graph)
        validation, test = (classifier.score(graph, split, outputs) for split in SPLITS[1:])
        return cls(seed, graph, classifier, fit_seconds, outputs, validation, test)

    @property
    def shown_split(self) -> str:
        """The most held-out split that has labels."""
        return next(split for split in reversed(SPLITS) if len(self.graph.labelled(split)))

    def shown(self) -> tuple[np.ndarray, np.ndarray]:
        """The labels and outputs of `shown_split`."""
        return self.classifier.compare(self.graph, self.shown_split, self.outputs)

    def per_class(self) -> dict[str, dict[str, float]]:
        """Precision, recall, F1 and the number of nodes of each class on `shown_split`."""
        task, names = self.classifier.scorer.task, self.classifier.all_names(self.graph)
        if task == "regression":
            return {}
        labels, outputs = self.shown()
        chosen = (self.classifier.decide if task == "multilabel" else self.classifier.top)(outputs)
        # scikit-learn reads a single column as two classes.
        classes = range(len(names)) if len(names) > 1 else range(1, 2)
        table = precision_recall_fscore_support(labels, chosen, labels=classes, zero_division=0)
        keys = "precision", "recall", "f1", "support"
        rows = zip(*(column.tolist() for column in table), strict=True)
        return {
            name: dict(zip(keys, row, strict=True)) for name, row in zip(names, rows, strict=True)
        }


def best_of(results: Sequence[Result]) -> Result:
    """The result with the best validation score; the first among equals."""
    return max(results, key=lambda result: result.classifier.scorer.sign * (result.validation or 0))


def summarize(results: Sequence[Result]) -> dict[str, Any]:
    """The content of `metrics.json`, but for the total time."""
    best = best_of(results)

    def spread(values: list[Any]) -> dict[str, Any] | None:
        if None in values:
            return None
        return {"mean": float(np.mean(values)), "std": float(np.std(values)), "values": values}

    return {
        "metric": best.classifier.scorer.metric,
        "validation": spread([result.validation for result in results]),
        "test": spread([result.test for result in results]),
        "runs": len(results),
        "fit_seconds": sum(result.fit_seconds for result in results),
        "per_class_split": best.shown_split,
        "per_class": best.per_class(),
    }
