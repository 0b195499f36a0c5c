"""A run of each format version still predicts what it did. Its report and export are left out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfgrl
from tfgrl.runs.folder import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_run_opens(version):
    folder = Path(__file__).parent / "stored" / str(version)
    run = tfgrl.runs.load_run(folder / "run")
    graph = tfgrl.read_graph(folder / "edges.csv", folder / "nodes.csv", columns=run.columns)
    written = pd.read_csv(folder / "run" / "predictions.csv")[list(run.classifier.names)]
    np.testing.assert_allclose(run.classifier.predict(graph), written, atol=1e-5)
