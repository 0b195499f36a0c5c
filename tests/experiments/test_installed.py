"""The commands in processes of their own, from a wheel installed outside the checkout."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tfgrl_configs import presets

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    skipped = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "tests")
    shutil.copytree(ROOT, folder / "source", ignore=skipped)
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target=site",
        "./source",
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], cwd=folder, check=True)
    # Without the site module, the editable install cannot stand in for a missing file.
    paths = [folder / "site", *(path for path in sys.path if path.endswith("site-packages"))]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TF_")}
    environment |= {"PYTHONPATH": os.pathsep.join(map(str, paths)), "PYTHONUNBUFFERED": "1"}

    def start(cwd, *arguments, python=()):
        command = [sys.executable, "-S", *python, folder / "site/bin/tfgrl", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # A background job ignores Ctrl-C, and its children inherit that.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return subprocess.Popen(command, cwd=cwd, env=environment, text=True, **pipes)
        finally:
            signal.signal(signal.SIGINT, previous)

    return start


@pytest.mark.parametrize("arguments", [["--help"], ["classify", "--help"], ["predict", "-h"]])
def test_help_does_not_load_tensorflow(launch, tmp_path, arguments):
    usage, imports = launch(tmp_path, *arguments, python=["-X", "importtime"]).communicate()
    assert usage.startswith("usage: tfgrl") and "tfgrl_experiments" in imports
    assert "tensorflow" not in imports


def test_list_has_every_preset(launch, tmp_path):
    output, errors = launch(tmp_path, "list").communicate()
    assert {line.split()[0] for line in output.splitlines()} >= {*presets(), "cora"} and not errors


def test_the_default_run_is_quiet_and_repeats(launch, tmp_path):
    for _ in range(2):
        output, errors = launch(tmp_path, "classify", "--epochs=20").communicate()
        assert output.startswith("Read 5,000 nodes")
        assert all(line.startswith("seed 0") for line in errors.split("\r") if line.strip())
    first, second = (tmp_path / f"runs/mixhop-{number}/predictions.csv" for number in (1, 2))
    assert first.read_text() == second.read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_run_stopped_while_writing_leaves_nothing(launch, tmp_path, stop):
    process = launch(tmp_path, "classify", "--epochs=2", "--out=run")
    while not list(tmp_path.glob(".*/run/run.json")):
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.02)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + stop and not list(tmp_path.iterdir())
