"""What is to be predicted for each node."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from tfgrl.errors import InputError

Task = Literal["classification", "multilabel", "regression"]


@dataclass(frozen=True, eq=False)
class Labels:
    """Targets for all nodes, of which some are known.

    Attributes:
        task: The kind of target.
        values: Class numbers `(n,)` for classification; else float32 `(n, len(names))`.
            Zero where the label is not known.
        known: Boolean `(n,)`, true for the labelled nodes.
        names: The user's name for each class, label or regression target.
    """

    task: Task
    values: np.ndarray
    known: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def classes(cls, labels: Any) -> Self:
        """One class per node, of any sortable type; `None` or NaN means unlabelled."""
        codes, names = pd.factorize(pd.Series(labels).convert_dtypes(), sort=True)
        return cls("classification", np.maximum(codes, 0), codes >= 0, tuple(map(str, names)))

    @classmethod
    def multilabel(cls, indicators: Any, names: Any = None) -> Self:
        """A 0/1 matrix with a column per label; a row with a NaN is unlabelled."""
        labels = cls._from_matrix("multilabel", indicators, names)
        if not np.isin(labels.values, (0, 1)).all():
            raise InputError("multi-label targets must be 0 or 1")
        return labels

    @classmethod
    def regression(cls, values: Any, names: Any = None) -> Self:
        """One or more numbers per node; a row with a NaN is unlabelled."""
        return cls._from_matrix("regression", values, names)

    @classmethod
    def infer(cls, labels: Any) -> Self:
        """A vector holds classes and a 0/1 matrix multiple labels; fractions mean regression."""
        if sp.issparse(labels):
            return cls.multilabel(labels)
        array = np.asarray(labels)
        wide = array.ndim == 2 and array.shape[1] > 1
        fractions = pd.api.types.infer_dtype(array.ravel()) in ("floating", "mixed-integer-float")
        if array.dtype.kind in "OUS" and not wide and not fractions:
            return cls.classes(np.asarray(labels, dtype=object).ravel())
        numbers = np.nan_to_num(array.astype(float))
        if wide and np.isin(numbers, (0, 1)).all():
            return cls.multilabel(array)
        if wide or (numbers % 1).any():
            return cls.regression(array)
        return cls.classes(array.ravel())

    @classmethod
    def _from_matrix(cls, task: Task, matrix: Any, names: Any) -> Self:
        values = np.array(matrix.toarray() if sp.issparse(matrix) else matrix, dtype=np.float32)
        values = values.reshape(len(values), -1)
        if np.isinf(values).any():
            raise InputError(f"the label in row {np.isinf(values).any(1).argmax()} is infinite")
        known = np.asarray(~np.isnan(values).any(axis=1))
        values[~known] = 0
        names = range(values.shape[1]) if names is None else names
        return cls(task, values, known, tuple(map(str, names)))

    def take(self, rows: np.ndarray) -> Self:
        """The labels of the given rows."""
        return replace(self, values=self.values[rows], known=self.known[rows])

    def describe(self) -> str:
        nouns = {"classification": "classes", "multilabel": "labels", "regression": "targets"}
        return f"{self.known.sum():,} labelled ({self.task}, {nouns[self.task]}: {len(self.names)})"
