"""What a training command prints."""

from collections.abc import Sequence
from typing import Any

from tfgrl.data.columns import Column
from tfgrl.runs import Result

MAX_COLUMNS = 40
MAX_CLASSES = 10


def print_columns(columns: Sequence[Column]) -> None:
    if columns:
        names, rest = [column.name for column in columns[:MAX_COLUMNS]], columns[MAX_COLUMNS:]
        more = f" and {len(rest):,} more (see run.json)" if rest else ""
        print(f"Feature columns: {', '.join(names)}{more}")


def print_result(result: Result) -> None:
    metric, scores = result.classifier.scorer.metric, (result.validation, result.test)
    splits = zip(("validation", "test"), scores, strict=True)
    shown = [f"{split} {metric} {score:.4f}" for split, score in splits if score is not None]
    text = ", ".join(shown) or f"too few validation and test labels for {metric}"
    print(f"Seed {result.seed}: {text} ({result.fit_seconds:.1f} s)", flush=True)


def print_metrics(metrics: dict[str, Any]) -> None:
    for split in ("validation", "test"):
        if metrics["runs"] > 1 and (score := metrics[split]):
            print(f"Mean {split} {metrics['metric']}: {score['mean']:.4f} ± {score['std']:.4f}")
    if metrics["metric"] != "accuracy" and len(metrics["per_class"]) <= MAX_CLASSES:
        for name, row in metrics["per_class"].items():
            print(
                f"  {name}: precision {row['precision']:.3f}, recall {row['recall']:.3f} "
                f"({row['support']:.0f} {metrics['per_class_split']} nodes)"
            )
