"""Each layer in dense NumPy. `a[i, j]` is the weight of the edge from j to i."""

import numpy as np
from numpy.linalg import matrix_power
from scipy.special import softmax

from tfgrl import layers as L


def dense(pairs, weights, nodes):
    a = np.zeros((nodes, nodes))
    np.add.at(a, (pairs[:, 1], pairs[:, 0]), weights)
    return a


def with_loops(a):
    return a + np.diag(a.diagonal() == 0)


def normalized(a, name):
    if name == "sum":
        return a
    a = a if name == "mean" else with_loops(a)
    degrees = a.sum(axis=1, keepdims=True)
    if name == "symmetric":
        return a / np.sqrt(degrees * degrees.T)
    return a / np.where(degrees > 0, degrees, 1)


def finish(layer, z, bias):
    z = np.asarray(layer.activation(z if bias is None else z + np.asarray(bias)))
    if getattr(layer, "l2_normalize", False):
        z = z / np.maximum(np.linalg.norm(z, axis=1, keepdims=True), 1e-6)
    return z


def gcn(layer, x, a):
    power = matrix_power(normalized(a, layer.normalization), layer.hops)
    return finish(layer, power @ x @ layer.kernel.numpy(), layer.bias)


def sage(layer, x, a):
    neighbours = normalized(a, layer.normalization) @ x @ layer.kernel.numpy()
    return finish(layer, x @ layer.self_kernel.numpy() + neighbours, layer.bias)


def mixhop(layer, x, a):
    powers = [p for p, units in zip(layer.powers, layer.units, strict=True) if units]
    kernels = [kernel.numpy() for kernel in layer.kernels] * len(powers)
    a = normalized(a, "symmetric")
    blocks = [matrix_power(a, p) @ x @ kernel for p, kernel in zip(powers, kernels, strict=False)]
    return finish(layer, np.hstack(blocks), layer.bias)


def gat(layer, x, a):
    heads = []
    for head, h in enumerate(np.split(x @ layer.kernel.numpy(), layer.heads, axis=1)):
        scores = np.add.outer(
            h @ layer.target_attention.numpy()[head], h @ layer.source_attention.numpy()[head]
        )
        alpha = with_loops(a) * np.exp(np.maximum(scores, 0.2 * scores))
        heads.append(alpha / alpha.sum(axis=1, keepdims=True) @ h)
    return finish(layer, np.hstack(heads) if layer.concat else np.mean(heads, 0), layer.bias)


def gcnii(layer, x, a):
    hidden, initial = x
    mixed = (1 - layer.alpha) * normalized(a, "symmetric") @ hidden + layer.alpha * initial
    return finish(
        layer, (1 - layer.theta) * mixed + layer.theta * mixed @ layer.kernel.numpy(), None
    )


def tower_layer(template, stage, tower, power, x, a):
    if not isinstance(template, L.GCNConv | L.SAGEConv):
        oracle = gat if isinstance(template, L.GATConv) else mixhop
        x = matrix_power(normalized(a, "symmetric"), max(power - 1, 0)) @ x
        return oracle(stage.copies[tower], x, a if power else 0 * a)
    columns = slice(tower * template.units, (tower + 1) * template.units)
    kernel, *own = [kernel.numpy()[:, columns] for kernel in stage.kernels]
    z = matrix_power(normalized(a, template.normalization), power) @ x @ kernel
    return finish(template, z + sum(x @ k for k in own), stage.bias.numpy()[columns])


def ngcn(layer, x, a):
    towers = []
    for tower, power in enumerate(np.repeat(layer.powers, layer.replicas)):
        h = x
        for template, stage in zip(layer.templates, layer.stages, strict=True):
            h = tower_layer(template, stage, tower, power, h, a)
        towers.append(h)
    if layer.head == "attention":
        return np.tensordot(softmax(layer.combine.q.numpy()), towers, 1)
    if layer.head == "fc":
        return np.hstack(towers) @ layer.combine.kernel.numpy() + layer.combine.bias.numpy()
    return np.hstack(towers)
