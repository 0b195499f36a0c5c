"""MixHop (Abu-El-Haija et al. 2019): the classifier, its learned widths and its delta operators."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import numpy as np

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.layers import Dropout, FeatureScaling, GraphNorm, GroupLasso, MixHopConv, MixHopOutput
from tfgrl.models.blueprint import Blueprint

Widths = int | Sequence[int]


def mixhop(
    net: Blueprint,
    *,
    hidden: Sequence[Widths] = (32,),
    output_widths: Widths | None = None,
    powers: Sequence[int] = (0, 1, 2),
    input_dropout: float | None = None,
    dropout: float = 0.5,
    l2: float | None = None,
    group_lasso: float = 0.0,
    normalize: bool = False,
    share_kernel: bool = False,
) -> Any:
    """MixHop layers and their output layer.

    Args:
        hidden: For each hidden layer, the width of every power or of each.
        output_widths: The same for the last layer, adding up to a multiple of the number of
            classes; by default that number for every power.
        group_lasso: The penalty on each kernel column's norm. It replaces `l2`.
        normalize: Whether to follow the authors' code, which gives feature rows length 1 after
            dropout, uses batch normalisation and has no biases.
        share_kernel: Whether the first layer's powers share a kernel. The report then counts
            delta operators.
    """
    if l2 and group_lasso:
        raise InputError("`group_lasso` replaces `l2`: set one of them to 0")
    regularizer = GroupLasso(group_lasso) if group_lasso else net.l2_penalty(l2)
    layer = partial(
        MixHopConv, powers=powers, use_bias=not normalize, kernel_regularizer=regularizer
    )
    layers = [
        layer(widths, activation=None if normalize else "relu", share_kernel=share_kernel and not i)
        for i, widths in enumerate(checks.sequence("hidden", hidden, minimum=1))
    ]
    h = net.dropped_features(input_dropout)
    h = FeatureScaling("l2")(h) if normalize else h
    for hidden_layer in layers:
        h = hidden_layer([h, net.adjacency])
        h = Dropout(dropout)(keras.layers.ReLU()(GraphNorm()(h)) if normalize else h)
    layers.append(layer(output_widths or net.outputs))
    output = MixHopOutput(net.outputs)
    net.findings["Columns per power"] = lambda: {
        f"layer {number}, power {power}": width
        for number, each in enumerate(layers, 1)
        for power, width in zip(each.powers, each.units, strict=True)
    }
    net.findings["Weight of each output block"] = lambda: {
        f"block {number}": weight for number, weight in enumerate(output.attention.numpy(), 1)
    }
    if share_kernel:
        net.findings["Delta operators"] = lambda: {"count": count_delta_operators(*layers[:2])}
    return output(layers[-1]([h, net.adjacency]))


def learned_mixhop(
    net: Blueprint,
    *,
    wide: int = 200,
    hidden: int = 60,
    output_blocks: int = 3,
    group_lasso: float = 2e-3,
    powers: Sequence[int] = (0, 1, 2),
    input_dropout: float | None = None,
    dropout: float = 0.5,
    l2: float | None = None,
    normalize: bool = False,
) -> Any:
    """MixHop with a width per power that a wide network chose under a group lasso.

    Args:
        wide: The columns per power in the wide network, at both layers.
        hidden: How many first-layer columns to keep: those of largest norm.
        output_blocks: How many last-layer columns to keep, per class.
    """
    method = partial(
        mixhop, powers=powers, input_dropout=input_dropout, dropout=dropout, normalize=normalize
    )
    blocks = max(
        checks.count("wide", wide) // net.outputs, checks.count("output_blocks", output_blocks)
    )
    if checks.count("hidden", hidden) > wide * len(checks.powers(powers)):
        raise InputError(f"`hidden` must not exceed `wide` times the powers, got {hidden}")
    wide_widths: dict[str, Any] = {"hidden": [wide], "output_widths": blocks * net.outputs}
    model = net.pretrain(partial(method, **wide_widths, group_lasso=group_lasso))
    first, last = (layer for layer in model.layers if isinstance(layer, MixHopConv))
    output_widths = _strongest(last, output_blocks * net.outputs)
    return method(net, hidden=[_strongest(first, hidden)], output_widths=output_widths, l2=l2)


def _strongest(layer: MixHopConv, columns: int) -> list[int]:
    """How many of the layer's strongest columns belong to each power."""
    norms = np.linalg.norm(np.hstack([kernel.numpy() for kernel in layer.kernels]), axis=0)
    owners = np.repeat(range(len(layer.powers)), layer.units)
    return np.bincount(owners[np.argsort(-norms)[:columns]], minlength=len(layer.powers)).tolist()


def count_delta_operators(first: MixHopConv, second: MixHopConv) -> int:
    """How often `second` subtracts one power's copy of a hidden feature from another's.

    `first` must share its kernel. In each column of `second`, weights not above the median
    magnitude are ignored; a (feature, column) pair counts if the rest have both signs.
    """
    if not first.share_kernel:
        raise InputError("delta operators need a first layer with `share_kernel=True`")
    weights = np.hstack([kernel.numpy() for kernel in second.kernels])
    strong = np.where(np.abs(weights) > np.median(np.abs(weights), axis=0), weights, 0)
    copies = strong.reshape(len(first.powers), first.units[0], -1)
    return int(((copies > 0).any(axis=0) & (copies < 0).any(axis=0)).sum())
