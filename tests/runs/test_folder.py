import numpy as np
import pytest

from tfgrl import InputError
from tfgrl.runs import load_run, whole_folder
from tfgrl.runs.tables import probability_cells, text_cells, write_csv


def write(path, text, overwrite=False):
    with whole_folder(path, overwrite) as folder:
        (folder / "run.json").write_text(text)


def test_a_run_is_replaced_only_when_asked_and_keeps_the_user_s_files(tmp_path):
    run = tmp_path / "deep" / "run"
    write(run, "first")
    (run / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        write(run, "second")
    with pytest.raises(TypeError):
        write(run, None, overwrite=True)
    assert (run / "run.json").read_text() == "first"
    write(run, "second", overwrite=True)
    assert {file.name: file.read_text() for file in run.iterdir()} == {
        "run.json": "second",
        "notes.txt": "mine",
    }
    assert list(run.parent.iterdir()) == [run]


def test_another_folder_is_never_replaced(tmp_path):
    (tmp_path / "edges.csv").touch()
    with pytest.raises(InputError, match="not a run folder"):
        write(tmp_path, "", overwrite=True)


@pytest.mark.parametrize("version, message", [(1, "damaged or incomplete"), (2, "newer tfgrl")])
def test_an_unreadable_run_is_refused(tmp_path, version, message):
    write(tmp_path, f'{{"format_version": {version}}}')
    with pytest.raises(InputError, match=message):
        load_run(tmp_path)


def test_cells_stay_text_and_probabilities_have_six_decimals(tmp_path):
    cells = text_cells(["=1+1", "@a", "-5", "-a", "007"])
    write_csv(
        tmp_path / "t.csv",
        ["+id", "p"],
        [cells, probability_cells(np.float32([0, 1e-6, 1 / 3, 0.5, 1]))],
    )
    lines = "'+id,p '=1+1,0.000000 '@a,0.000001 -5,0.333333 '-a,0.500000 007,1.000000"
    assert (tmp_path / "t.csv").read_text().split() == lines.split()
