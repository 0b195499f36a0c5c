"""Classifiers that stack one kind of graph layer."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras

from tfgrl import checks
from tfgrl.layers import Dense, Dropout, GATConv, GCNConv, GCNIIConv, SAGEConv
from tfgrl.models.blueprint import Blueprint


def gcn(
    net: Blueprint,
    *,
    hidden: Sequence[int] = (64,),
    input_dropout: float | None = None,
    dropout: float = 0.5,
    l2: float | None = None,
    output_l2: float | None = None,
) -> Any:
    """Graph convolutional network (Kipf and Welling 2017)."""
    layer = partial(GCNConv, activation="relu", kernel_regularizer=net.l2_penalty(l2))
    last = GCNConv(net.outputs, kernel_regularizer=net.l2_penalty(output_l2))
    return _stack(net, layer, hidden, last, input_dropout, dropout)


def sage(
    net: Blueprint,
    *,
    hidden: Sequence[int] = (64,),
    input_dropout: float | None = None,
    dropout: float = 0.5,
    l2: float | None = None,
) -> Any:
    """GraphSAGE with the mean aggregator, on all neighbours (Hamilton et al. 2017)."""
    layer = partial(SAGEConv, kernel_regularizer=net.l2_penalty(l2))
    hidden_layer = partial(layer, activation="relu")
    return _stack(net, hidden_layer, hidden, layer(net.outputs), input_dropout, dropout)


def gat(
    net: Blueprint,
    *,
    hidden: Sequence[int] = (8,),
    heads: int = 8,
    output_heads: int = 1,
    input_dropout: float | None = None,
    dropout: float = 0.5,
    attention_dropout: float = 0.2,
    l2: float | None = None,
) -> Any:
    """Graph attention network (Veličković et al. 2018); `hidden` is per head."""
    layer = partial(GATConv, dropout=attention_dropout, kernel_regularizer=net.l2_penalty(l2))
    last = layer(net.outputs, output_heads, concat=False)
    hidden_layer = partial(layer, heads=heads, activation="elu")
    return _stack(net, hidden_layer, hidden, last, input_dropout, dropout)


def sgc(net: Blueprint, *, hops: int = 2, l2: float | None = None) -> Any:
    """Softmax regression on `Â^hops X` (Wu et al. 2019)."""
    layer = GCNConv(net.outputs, hops=hops, kernel_regularizer=net.l2_penalty(l2))
    return layer([net.features, net.adjacency])


def gcnii(
    net: Blueprint,
    *,
    depth: int = 8,
    units: int = 64,
    alpha: float = 0.1,
    lambda_: float = 0.5,
    input_dropout: float | None = None,
    dropout: float = 0.5,
    l2: float | None = None,
    dense_l2: float | None = None,
) -> Any:
    """A deep network with initial residuals and identity mapping (Chen et al. 2020)."""
    dense = partial(Dense, kernel_regularizer=net.l2_penalty(dense_l2))
    layer = partial(
        GCNIIConv, alpha=alpha, activation="relu", kernel_regularizer=net.l2_penalty(l2)
    )
    h = initial = dense(units, activation="relu")(net.dropped_features(input_dropout))
    for number in range(1, checks.count("depth", depth) + 1):
        theta = math.log(1 + checks.number("lambda_", lambda_) / number)
        h = layer(theta=theta)([[Dropout(dropout)(h), initial], net.adjacency])
    return dense(net.outputs)(Dropout(dropout)(h))


def _stack(
    net: Blueprint,
    layer: Callable[[int], keras.Layer],
    hidden: Sequence[int],
    last: keras.Layer,
    input_dropout: float | None,
    dropout: float,
) -> Any:
    h = net.dropped_features(input_dropout)
    for units in checks.sequence("hidden", hidden):
        h = Dropout(dropout)(layer(units)([h, net.adjacency]))
    return last([h, net.adjacency])
