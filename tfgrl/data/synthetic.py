"""Generated graphs with a chosen homophily (Abu-El-Haija et al. 2019, MixHop)."""

import math

import numpy as np
import scipy.sparse as sp

from tfgrl.errors import InputError
from tfgrl.graph import SPLITS, Graph, Labels

FIRST_NODES = 40
# Nodes arrive in batches of this share of the graph so far, and link only to earlier batches.
GROWTH = 0.05
MAX_REDRAWS = 30
RADIUS = 300
RADIAL_VARIANCE = 7_000
TANGENTIAL_VARIANCE = 24_500


def homophily_graph(
    homophily: float = 0.5,
    *,
    nodes: int = 5000,
    classes: int = 10,
    edges_per_node: int = 6,
    seed: int = 0,
) -> Graph:
    """A preferential-attachment graph in which a share `homophily` of edges stay within a class.

    The classes lie on a ring. An edge that leaves its class reaches a class half as often for each
    step along the ring, and within a class it picks an earlier node in proportion to degree. The
    two features are overlapping Gaussians around a circle. The split is in thirds, by age.

    An early node gets fewer than `edges_per_node` edges if a class has too few nodes yet.

    >>> graph = homophily_graph(0.9, nodes=300)
    >>> graph.features.shape, len(graph.splits["train"])
    ((300, 2), 100)
    """
    if not 0 <= homophily <= 1:
        raise InputError(f"homophily must be between 0 and 1, got {homophily}")
    for name, value, least in [
        ("classes", classes, 2),
        ("nodes", nodes, 2 * classes),
        ("edges_per_node", edges_per_node, 1),
        ("seed", seed, 0),
    ]:
        if not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, got {value}")
    rng = np.random.default_rng(seed)
    first = min(nodes, max(FIRST_NODES, 2 * classes))
    labels = rng.integers(classes, size=nodes)
    labels[:first] = rng.permutation(first) % classes  # Every class can be linked to at once.
    sources, targets = _grow(labels, first, homophily, edges_per_node, rng)
    one_way = sp.csr_array((np.ones(len(sources), bool), (sources, targets)), shape=(nodes, nodes))
    return Graph.from_scipy(
        one_way + one_way.T,
        directed=False,
        features=_features(labels, classes, rng),
        labels=Labels.classes(labels),
        splits=split_in_thirds(nodes),
    )


def split_in_thirds(nodes: int) -> dict[str, np.ndarray]:
    return dict(zip(SPLITS, np.array_split(np.arange(nodes), 3), strict=True))


def _grow(
    labels: np.ndarray, first: int, homophily: float, edges_per_node: int, rng: np.random.Generator
) -> np.ndarray:
    """The `(2, edges)` ends of all edges. The first nodes get one each, among themselves."""
    classes = labels.max() + 1
    degrees = np.zeros(len(labels), dtype=np.int64)
    batches = []
    start, stop, each = 0, first, 1
    while start < len(labels):
        new, earlier = np.arange(start, stop), start or first
        steps = _ring_steps((len(new), each), classes, homophily, rng)
        wanted = (labels[new, None] + steps) % classes
        edges = _attach(new, wanted, labels[:earlier], degrees[:earlier], rng)
        degrees[:stop] += np.bincount(edges.ravel(), minlength=stop)
        batches.append(edges)
        start, stop, each = stop, min(len(labels), math.ceil(stop * (1 + GROWTH))), edges_per_node
    return np.hstack(batches)


def _ring_steps(
    shape: tuple[int, int], classes: int, homophily: float, rng: np.random.Generator
) -> np.ndarray:
    """How far round the ring of classes each edge goes."""
    steps = np.arange(1, classes)
    odds = 0.5 ** np.minimum(steps, classes - steps)
    drawn = rng.choice(steps, size=math.prod(shape), p=odds / odds.sum())
    # A quota rather than a coin per edge keeps the share right on small graphs too.
    drawn[: int(homophily * len(drawn) + rng.random())] = 0
    return rng.permutation(drawn).reshape(shape)


def _attach(
    new: np.ndarray,
    wanted: np.ndarray,
    labels: np.ndarray,
    degrees: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Edges from each node of `new` to distinct nodes of the classes in its row of `wanted`."""
    # With a ticket per unit of degree, grouped by class, a draw is a single look-up.
    counts = np.maximum(degrees, 1)
    by_class = np.argsort(labels, kind="stable")
    tickets = np.repeat(by_class, counts[by_class])
    bounds = np.append(0, np.bincount(labels, counts).cumsum()).astype(np.int64)

    targets = np.empty_like(wanted)
    pending = np.ones(wanted.shape, dtype=bool)
    for _ in range(MAX_REDRAWS):
        rows = np.flatnonzero(pending.any(axis=1))
        if not len(rows):
            break
        group = wanted[pending]
        targets[pending] = tickets[rng.integers(bounds[group], bounds[group + 1])]
        pending[rows] = _repeats(targets[rows]) | (targets[rows] == new[rows, None])
    return np.stack([new[np.nonzero(~pending)[0]], targets[~pending]])


def _repeats(values: np.ndarray) -> np.ndarray:
    """True where a value occurs earlier in its row."""
    order = np.argsort(values, axis=1, kind="stable")
    repeats = np.zeros(values.shape, dtype=bool)
    np.put_along_axis(repeats, order[:, 1:], np.diff(np.take_along_axis(values, order, 1)) == 0, 1)
    return repeats


def _features(labels: np.ndarray, classes: int, rng: np.random.Generator) -> np.ndarray:
    radial = rng.normal(RADIUS, math.sqrt(RADIAL_VARIANCE), len(labels))
    along = rng.normal(0, math.sqrt(TANGENTIAL_VARIANCE), len(labels))
    angle = 2 * np.pi * labels / classes
    sin, cos = np.sin(angle), np.cos(angle)
    return np.column_stack([radial * sin + along * cos, radial * cos - along * sin])
