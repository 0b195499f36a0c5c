"""Times tfgrl beside PyTorch Geometric and prints a table. Run it with `make bench`, on Linux."""

import ctypes.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from absl import app, flags

import tfgrl
from tfgrl_experiments.presets import configure

PEER = flags.DEFINE_string("peer_python", None, "The peers' interpreter.", required=True)
GRAPHS = flags.DEFINE_list("graphs", "cora,pubmed,ogbn-arxiv", "Named datasets.")
LAYERS = flags.DEFINE_list("layers", "gcn,sage,mixhop,gat", "The models to time.")
PRESETS = flags.DEFINE_list("presets", "gcn,mixhop,gat", "The presets to time on smaller graphs.")

# Units per layer (per power or head) below and above LARGE nodes.
HIDDEN = {
    "gcn": ([64], [256, 256]),
    "sage": ([64], [256, 256]),
    "mixhop": ([20], [64, 64]),
    "gat": ([8], [8, 8]),
}
DEFAULTS = {"heads": 8, "powers": [0, 1, 2], "input_dropout": 0, "attention_dropout": 0}
LARGE = 100_000
RANDOM_FEATURES = 128


def write_graph(name: str, path: Path) -> tuple[bool, bool]:
    """Saves the graph for both sides, and returns whether it is large and its features sparse."""
    graph = tfgrl.load_dataset(name)
    assert graph.labels is not None
    edges, features = graph.matrix.tocoo(), graph.features
    if features is None:
        shape = graph.num_nodes, RANDOM_FEATURES
        features = np.random.default_rng(0).standard_normal(shape, np.float32)
    np.savez(
        path,
        edges=np.array(edges.coords, np.int64)[:, edges.row != edges.col],
        features=features if isinstance(features, np.ndarray) else features.toarray(),
        labels=graph.labels.values,
        train=graph.labelled("train"),
        validation=graph.labelled("validation"),
    )
    return graph.num_nodes > LARGE, sp.issparse(features)


def measure(command: list[str], path: Path, spec: dict[str, Any], **variables: str) -> Any:
    """One side's figures, or its error message."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")} | variables
    command = [*command, str(path), json.dumps(spec)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.stderr[-2000:] if done.returncode else json.loads(done.stdout.splitlines()[-1])


def fastest(outcomes: dict[str, Any]) -> tuple[str, dict[str, float]]:
    """The quickest set-up among those that ran; PyG's layers refuse some."""
    ran = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, dict)}
    if not ran:
        raise RuntimeError(outcomes)
    return min(ran.items(), key=lambda item: item[1]["seconds"])


def compare(title: str, path: Path, spec: dict[str, Any], sparse: bool, allocator: str) -> None:
    peer = [str(PEER.value), str(Path(__file__).with_name("peer.py"))]
    ours = [sys.executable, "-m", "tfgrl_experiments.bench.ours"]
    forms = {"dense": False, "sparse": True} if sparse else {"dense": False}
    if spec["evaluate"]:
        theirs = {"usual script": measure(peer, path, spec | {"sparse": False, "csr": False})}
        forms = {"preset": sparse}
    else:
        layouts = {"CSR": True, "edge_index": False} if spec["layer"] == "gat" else {"CSR": True}
        tuned = {"LD_PRELOAD": allocator, "TCMALLOC_RELEASE_RATE": "0"}
        theirs = {
            f"{form}, {layout}": measure(peer, path, spec | {"sparse": s, "csr": csr}, **tuned)
            for form, s in forms.items()
            for layout, csr in layouts.items()
        }
    their_form, other = fastest(theirs)
    interfaces = {"": True} if spec["evaluate"] else {", `fit`": False, ", `train`": True}
    for interface, loop in interfaces.items():
        tried = {
            f: measure(ours, path, spec | {"sparse": s, "loop": loop}) for f, s in forms.items()
        }
        our_form, own = fastest(tried)
        if own["parameters"] != other["parameters"]:
            raise RuntimeError(f"{title}: the two models differ: {own} and {other}")
        print(
            f"| {title}{interface} | {spec['graph']} | {1e3 * own['seconds']:.1f} ({our_form}) "
            f"| {1e3 * other['seconds']:.1f} ({their_form}) "
            f"| {other['seconds'] / own['seconds']:.2f} | {own['mib']:.0f} | {other['mib']:.0f} |",
            flush=True,
        )


def main(argv: list[str]) -> None:
    allocator = ctypes.util.find_library("tcmalloc_minimal")
    if allocator is None:
        sys.exit("PyG is timed with tcmalloc: install it (Debian: libtcmalloc-minimal4)")
    print(
        "| Work | Graph | tfgrl, ms | PyG, ms | Ratio | tfgrl, MiB | PyG, MiB |\n"
        + "|---" * 7
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.npz")
        for name in GRAPHS.value:
            large, sparse = write_graph(name, path)
            shared = DEFAULTS | {"graph": name}
            for layer in LAYERS.value:
                own = {"layer": layer, "hidden": HIDDEN[layer][large], "dropout": 0.5}
                compare(
                    f"{layer} step", path, shared | own | {"evaluate": False}, sparse, allocator
                )
            for preset in [] if large else PRESETS.value:
                own = configure(preset, [], name, None)[0]["method"].keywords | {"layer": preset}
                compare(
                    f"{preset} preset epoch",
                    path,
                    shared | own | {"evaluate": True},
                    sparse,
                    allocator,
                )


if __name__ == "__main__":
    app.run(main)
