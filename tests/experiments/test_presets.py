import re

import numpy as np
import pytest

from tfgrl.data import DATASETS, homophily_graph
from tfgrl.models import fit_classifier
from tfgrl_configs import presets
from tfgrl_experiments.presets import configure


@pytest.mark.parametrize("preset", presets())
def test_every_preset_learns_without_seeing_test_labels(preset):
    graph = homophily_graph(0.9, nodes=150, classes=3)
    labels = graph.labels.values.copy()
    labels[graph.splits["test"]] = -1
    smaller = ["gcnii.depth=4"] if preset.startswith("gcnii") else []
    settings = configure(preset, smaller, None, 60)[0]
    classifier = fit_classifier(graph, **settings)
    outputs = classifier.predict(graph)
    assert classifier.score(graph, "test", outputs) > 0.6
    changed = graph.with_nodes(labels=labels)
    np.testing.assert_array_equal(fit_classifier(changed, **settings).predict(changed), outputs)


@pytest.mark.parametrize("preset", presets())
def test_a_preset_s_dataset_lines_name_datasets_and_apply(preset):
    scopes = {re.sub(r"\W", "_", name): name for name in DATASETS}
    general = configure(preset, [], None, None)[1]
    assert "fit_classifier.method = @" in general
    for scope in set(re.findall(r"^(\w+)/", presets()[preset].read_text(), re.MULTILINE)):
        assert configure(preset, [], scopes[scope], None)[1] != general


def test_later_settings_win(tmp_path):
    (tmp_path / "base.gin").write_text("include 'gcn'\ncora/gcn.l2 = 1\ncora/gcn.dropout = 0.1\n")
    (tmp_path / "own.gin").write_text("include 'base.gin'\ngcn.l2 = 2\ncora/gcn.hidden = [3]\n")
    settings, _ = configure(str(tmp_path / "own.gin"), ["gcn.hidden = [4]"], "cora", 7)
    assert [settings["method"].keywords[key] for key in ("dropout", "l2", "hidden")] == [
        0.1,
        2,
        [4],
    ]
    assert settings["training"].epochs == 7
