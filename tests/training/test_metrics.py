import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from tfgrl import Labels
from tfgrl.training import Scorer

ORACLES = {
    "accuracy": lambda y, p, chosen: metrics.accuracy_score(y, chosen),
    "micro_f1": lambda y, p, chosen: metrics.f1_score(y, chosen, average="micro"),
    "macro_f1": lambda y, p, chosen: metrics.f1_score(y, chosen, average="macro"),
    "average_precision": lambda y, p, chosen: metrics.average_precision_score(y, p),
    "roc_auc": lambda y, p, chosen: metrics.roc_auc_score(y, p),
}


def tied_scores(rng):
    return np.float32(rng.integers(1, 6, (30, 3)) / 6)


@given(st.sampled_from(list(ORACLES)), st.booleans(), st.integers(0, 99))
def test_metrics_match_scikit_learn(metric, multilabel, seed):
    rng = np.random.default_rng(seed)
    outputs, classes = tied_scores(rng), rng.permutation(30) % 3
    targets = np.eye(3, dtype=np.float32)[classes]
    chosen = outputs >= 0.5 if multilabel else np.eye(3)[outputs.argmax(1)]
    scorer = Scorer("multilabel" if multilabel else "classification", metric)
    score = scorer.score(targets if multilabel else classes, outputs, np.full(3, 0.5, np.float32))
    assert float(score) == pytest.approx(ORACLES[metric](targets, outputs, chosen))


@pytest.mark.parametrize(
    "metric, oracle",
    [("r2", metrics.r2_score), ("mae", metrics.mean_absolute_error),
     ("rmse", lambda y, p: metrics.mean_squared_error(y, p) ** 0.5)],
)  # fmt: skip
def test_regression_metrics(metric, oracle):
    labels, outputs = np.random.default_rng(0).normal(size=(2, 20, 2))
    score = Scorer("regression", metric).score(labels, outputs, None)
    assert float(score) == pytest.approx(oracle(labels, outputs))


@given(st.integers(0, 1), st.integers(0, 99))
def test_the_threshold_gives_the_rare_class_its_best_f1(positive, seed):
    rng = np.random.default_rng(seed)
    rare = rng.permutation(30) < 2
    scores = np.float32(tied_scores(rng)[:, 0] + 0.7 * rare) / 4
    labels = np.where(rare, positive, 1 - positive)
    outputs = np.column_stack([1 - scores, scores] if positive else [scores, 1 - scores])
    scorer = Scorer.suiting(Labels.classes(labels))
    assert (scorer.metric, scorer.positive) == ("average_precision", positive)
    chosen = scorer.decide(outputs, scorer.thresholds(labels, outputs))[:, positive]
    best = max(metrics.f1_score(rare, scores >= threshold) for threshold in scores)
    assert metrics.f1_score(rare, chosen) == pytest.approx(best)


@pytest.mark.parametrize("sizes", [(50, 50), (80, 20), (50, 50, 1)])
def test_common_classes_are_scored_by_accuracy(sizes):
    assert Scorer.suiting(Labels.classes(np.repeat(range(len(sizes)), sizes))).metric == "accuracy"


def test_a_stray_class_is_not_handed_the_nodes_of_others():
    labels = np.array([0, 1] * 50 + [2])
    outputs = np.float32([[0.9, 0.099, 0.001], [0.099, 0.9, 0.001]] * 50 + [[0.9, 0.099, 0.001]])
    scorer = Scorer("classification", "average_precision", tuned=True)
    chosen = np.argmax(scorer.decide(outputs, scorer.thresholds(labels, outputs)), axis=1)
    assert chosen.tolist() == [0, 1] * 50 + [0]
