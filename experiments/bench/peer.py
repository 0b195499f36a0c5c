"""PyTorch Geometric's side. Runs in the peers' environment: `peer.py GRAPH.npz SPEC_JSON`."""

import json
import sys
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from measure import report
from torch_geometric import nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_self_loops, to_torch_csr_tensor


def make_layer(spec: dict[str, Any], inputs: int, units: int, last: bool) -> torch.nn.Module:
    if spec["layer"] == "gcn":
        return nn.GCNConv(inputs, units, cached=True)
    if spec["layer"] == "sage":
        return nn.SAGEConv(inputs, units)
    if spec["layer"] == "mixhop":
        return nn.MixHopConv(inputs, units, powers=spec["powers"], bias=spec["evaluate"])
    heads = 1 if last else spec["heads"]
    return nn.GATConv(inputs, units, heads, dropout=spec["attention_dropout"], add_self_loops=False)


class Network(torch.nn.Module):
    def __init__(self, spec: dict[str, Any], features: int, classes: int) -> None:
        super().__init__()
        self.spec = spec
        copies = {"mixhop": len(spec["powers"]), "gat": spec["heads"]}.get(spec["layer"], 1)
        widths = [features, *(units * copies for units in spec["hidden"])]
        self.hidden = torch.nn.ModuleList(
            make_layer(spec, a, b // copies, False) for a, b in pairwise(widths)
        )
        self.last = make_layer(spec, widths[-1], classes, True)
        self.mix = torch.nn.Parameter(torch.zeros(copies)) if spec["layer"] == "mixhop" else None

    def forward(self, x: torch.Tensor, adjacency: torch.Tensor) -> torch.Tensor:
        if self.spec["input_dropout"]:
            x = F.dropout(x, self.spec["input_dropout"], self.training)
        for layer in self.hidden:
            x = F.dropout(layer(x, adjacency).relu(), self.spec["dropout"], self.training)
        x = self.last(x, adjacency)
        return x if self.mix is None else self.mix.softmax(0) @ x.view(len(x), len(self.mix), -1)


def cache_mixhop_normalization(adjacency: torch.Tensor) -> None:
    """MixHopConv has no `cached`; this spares it normalising the graph in every call."""
    normalized = gcn_norm(adjacency, None, adjacency.size(0))
    sys.modules[nn.MixHopConv.__module__].gcn_norm = lambda *_: normalized  # type: ignore[attr-defined]


def main(path: str, spec: dict[str, Any]) -> None:
    data = np.load(path)
    labels, train = torch.tensor(data["labels"]), torch.tensor(data["train"])
    if spec["sparse"]:
        matrix = sp.csr_array(data["features"])
        x = torch.sparse_csr_tensor(matrix.indptr, matrix.indices, matrix.data, matrix.shape)
    else:
        x = torch.from_numpy(data["features"])
    adjacency = torch.tensor(data["edges"])
    if spec["layer"] == "gat":
        adjacency = add_self_loops(adjacency, num_nodes=len(labels))[0]
    if spec["csr"]:
        adjacency = to_torch_csr_tensor(adjacency, size=len(labels))
        if spec["layer"] == "mixhop":
            cache_mixhop_normalization(adjacency)
    model = Network(spec, x.shape[1], int(labels.max()) + 1)
    optimizer = torch.optim.Adam(model.parameters(), 0.01, fused=not spec["evaluate"])
    validation = torch.tensor(data["validation"])

    def step() -> None:
        model.train()
        optimizer.zero_grad()
        F.cross_entropy(model(x, adjacency)[train], labels[train]).backward()
        optimizer.step()
        if spec["evaluate"]:
            model.eval()
            with torch.no_grad():
                float((model(x, adjacency)[validation].argmax(1) == labels[validation]).sum())

    report(step, 1, sum(parameter.numel() for parameter in model.parameters()))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
