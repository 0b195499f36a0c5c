"""The report's figures. Each function draws on the axes that it is given."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix, precision_recall_curve, roc_curve

MAX_NAMED = 20
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def render(draw: Callable[..., None], *arguments: Any) -> str:
    """The figure as a data URL. As an image it can run nothing that a label holds."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser supplies the fonts.
        figure, svg = Figure((5, 3.6), layout="constrained"), io.BytesIO()
        draw(figure.add_subplot(), *arguments)
        figure.savefig(
            svg, format="svg", dpi=150, metadata=dict.fromkeys(["Date", "Creator", "Type"])
        )
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def curves(axes: Axes, series: Mapping[str, np.ndarray], kept: int) -> None:
    for name, values in series.items():
        axes.plot(np.arange(1, len(values) + 1), values, label=name, linewidth=1)
    axes.axvline(kept + 1, color="grey", linestyle=":", label="kept epoch")
    axes.set_xlabel("epoch")
    axes.legend()


def confusion(axes: Axes, labels: np.ndarray, chosen: np.ndarray, names: Sequence[str]) -> None:
    counts = confusion_matrix(labels, chosen, labels=range(len(names)))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set(xlabel="predicted", ylabel="true")
    if len(names) <= MAX_NAMED:
        axes.set_xticks(range(len(names)), _short(names), rotation=45, ha="right")
        axes.set_yticks(range(len(names)), _short(names))
    if len(names) <= MAX_NAMED // 2:
        for (row, column), count in np.ndenumerate(counts):
            color = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=color)


def roc(axes: Axes, targets: np.ndarray, scores: np.ndarray) -> None:
    axes.plot(*roc_curve(targets, scores)[:2])
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.set(xlabel="false positive rate", ylabel="true positive rate")


def precision_recall(axes: Axes, targets: np.ndarray, scores: np.ndarray) -> None:
    precision, recall, _ = precision_recall_curve(targets, scores)
    axes.step(recall, precision, where="post")
    axes.axhline(targets.mean(), color="grey", linestyle=":")
    axes.set(xlabel="recall", ylabel="precision")


def predicted_against_true(axes: Axes, true: np.ndarray, predicted: np.ndarray) -> None:
    axes.scatter(true, predicted, s=6, alpha=0.5, linewidths=0, rasterized=True)
    axes.axline((true.mean(), true.mean()), slope=1, color="grey", linestyle=":")
    axes.set(xlabel="true", ylabel="predicted")


def embedding_map(
    axes: Axes, vectors: np.ndarray, colors: np.ndarray, names: Sequence[str]
) -> None:
    """`colors` are class numbers if there are `names`, and otherwise values."""
    with np.errstate(invalid="ignore", divide="ignore"):
        x, y = PCA(2, random_state=0).fit_transform(np.pad(vectors, [(0, 0), (0, 1)])).T
    style: dict[str, Any] = {"s": 7, "linewidths": 0, "rasterized": True}
    axes.set(xticks=[], yticks=[])
    if not names:
        axes.figure.colorbar(axes.scatter(x, y, c=colors, **style))
        return
    palette = matplotlib.colormaps["tab10" if len(names) <= 10 else "tab20"]
    axes.scatter(x, y, c=palette(colors % palette.N), **style)
    if len(names) <= MAX_NAMED:
        dots = [axes.scatter([], [], color=palette(number)) for number in range(len(names))]
        axes.legend(
            dots, _short(names), loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=0.2
        )


def bars(axes: Axes, values: Mapping[str, float]) -> None:
    axes.bar_label(
        axes.barh(list(values), list(values.values()), height=0.6), fmt="%.3g", padding=2
    )
    axes.set_ylim(len(values), -1)


def _short(names: Sequence[str]) -> list[str]:
    return [name if len(name) <= 18 else name[:17] + "…" for name in names]
