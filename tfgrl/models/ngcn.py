"""N-GCN, N-SAGE and DCNN (Abu-El-Haija et al. 2019; Atwood and Towsley 2016)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.layers import NGCN, GCNConv, SAGEConv
from tfgrl.models.blueprint import Blueprint

TOWER_LAYERS = {
    "gcn": GCNConv,
    "sage": partial(SAGEConv, normalization="random_walk", l2_normalize=True),
    "diffusion": partial(GCNConv, normalization="random_walk"),
}


def ngcn(
    net: Blueprint,
    *,
    tower: str = "gcn",
    units: int = 16,
    powers: Sequence[int] = (0, 1, 2, 3),
    replicas: int = 2,
    head: str = "fc",
    tower_losses: bool = False,
    input_dropout: float | None = None,
    dropout: float = 0.5,
    l2: float | None = None,
) -> Any:
    """Towers over powers of the adjacency matrix, joined by a head.

    Args:
        tower: Two `gcn` or `sage` layers, or DCNN's one `diffusion` layer.
        head: `fc` or `attention`.
        tower_losses: Whether to add the mean of each tower's own loss.
    """
    kind: Any = TOWER_LAYERS[checks.choice("tower", tower, TOWER_LAYERS)]
    checks.choice("head", head, ("fc", "attention"))
    diffusion = tower == "diffusion"
    if diffusion and (head != "fc" or tower_losses):
        raise InputError("a `diffusion` tower has no logits: it needs head='fc', no `tower_losses`")
    layers = [kind(units, activation="relu", kernel_regularizer=net.l2_penalty(l2))]
    if not diffusion:
        # Rows of length 1 would leave a single regression output only its sign.
        single = {"l2_normalize": False} if tower == "sage" and net.outputs == 1 else {}
        layers.append(kind(net.outputs, kernel_regularizer=net.l2_penalty(l2), **single))
    layer = NGCN(
        layers,
        net.outputs,
        powers=powers,
        replicas=replicas,
        head=head,
        dropout=0 if diffusion else dropout,
        head_dropout=dropout if diffusion else 0,
        head_regularizer=net.l2_penalty(l2) if head == "fc" else None,
        return_towers=tower_losses,
    )
    net.findings["Share of the head's weight"] = lambda: _power_shares(layer)
    return layer([net.dropped_features(input_dropout), net.adjacency])


def _power_shares(layer: NGCN) -> dict[str, float]:
    weights = layer.combine.kernel if layer.head == "fc" else layer.combine.attention
    totals = np.abs(weights.numpy()).reshape(len(layer.powers), -1).sum(axis=1)
    return {
        f"power {p}": total / totals.sum() for p, total in zip(layer.powers, totals, strict=True)
    }
