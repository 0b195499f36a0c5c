import signal
import sys

import numpy as np
import pandas as pd
import pytest
from absl import flags
from absl.testing import flagsaver

import tfgrl_experiments.flags  # noqa: F401  (defined before any flags are saved)
from tfgrl.data import homophily_graph
from tfgrl_experiments import cli


@pytest.fixture(scope="session")
def tfgrl_main():
    """Runs a command in this process and returns its exit status."""

    def run(*arguments):
        with (
            pytest.MonkeyPatch.context() as patch,
            flagsaver.flagsaver(),
            pytest.raises(SystemExit) as stop,
        ):
            patch.setattr(sys, "argv", ["tfgrl", *map(str, arguments)])
            patch.setattr(signal, "signal", lambda *_: None)
            flags.FLAGS.unparse_flags()
            cli.main()
        return stop.value.code or 0

    return run


@pytest.fixture(scope="session")
def tables():
    """A user's node and edge tables: text ids, a category, gaps and unlabelled nodes."""
    graph, rng = homophily_graph(0.8, nodes=240, classes=3), np.random.default_rng(0)
    ids = np.array(["007", "NA", "a,b", "-5", *(f"n{number}" for number in range(4, 240))])
    nodes = pd.DataFrame(
        {
            "id": ids,
            "Age (years)": np.where(rng.random(240) < 0.1, np.nan, graph.features[:, 0] + 5000),
            "Source": rng.choice(["web", "shop", ""], 240),
            "spend": graph.features[:, 1],
            "kind": np.array(["cat", "dog", "<script>"])[graph.labels.values],
            "part": np.tile(["train", "validation", "test", ""], 60),
        }
    )
    nodes.loc[nodes.part == "", "kind"] = ""
    entries = graph.matrix.tocoo()
    once = entries.row < entries.col
    return nodes, pd.DataFrame({"source": ids[entries.row[once]], "target": ids[entries.col[once]]})


@pytest.fixture(scope="session")
def write_files():
    def write(folder, nodes, edges):
        nodes.to_csv(folder / "nodes.csv", index=False)
        edges.to_csv(folder / "edges.csv", index=False)
        return [f"--nodes={folder / 'nodes.csv'}", f"--edges={folder / 'edges.csv'}"]

    return write


@pytest.fixture
def classify(tfgrl_main, write_files, tmp_path):
    """Trains on the given tables and returns the run folder."""

    def run(nodes, edges, *options, out="run"):
        files = write_files(tmp_path, nodes, edges)
        split = ["--split=part"] if "part" in nodes else []
        arguments = [
            *files,
            *split,
            "--label=kind",
            "--epochs=60",
            *options,
            f"--out={tmp_path / out}",
        ]
        assert tfgrl_main("classify", *arguments) == 0
        return tmp_path / out

    return run
