import dataclasses
import io
import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from tfgrl.data.columns import MAX_CATEGORIES, Column
from tfgrl.data.files import read_files, read_graph
from tfgrl.errors import InputError

CLEAN = "id,age,city,y,part\nc,1.5,Rome,no,train\nb,,Oslo,yes,val\na,4.5,Rome,,\n"
FEATURES = [[1.5, 1, 0], [3, 0, 1], [4.5, 1, 0]]


@pytest.fixture
def read(tmp_path):
    def read(content, edges="source,target\na,b\nb,c\n", **flags):
        (tmp_path / "edges.csv").write_text(edges)
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "nodes.csv").write_bytes(data)
        return read_files(tmp_path / "edges.csv", tmp_path / "nodes.csv", **flags)

    return read


@pytest.fixture
def read_column(read):
    """Reads the cells as the column y of a graph without edges."""

    def read_column(cells, **flags):
        rows = "".join(f'n{row},"{cell}"\n' for row, cell in enumerate(cells))
        return read("id,y\n" + rows, "source,target\n", **flags)

    return read_column


def dense(matrix):
    return (matrix.toarray() if sp.issparse(matrix) else matrix).tolist()


FRAME = pd.read_csv(io.StringIO(CLEAN))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "Customers\n\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("id,age,city,y,part", " ID ,Age,CITY,Y,Part").replace(",", " , "),
        CLEAN.replace("b,,", "b,N/A,").replace("train", "Training").replace("val", "DEV"),
        "# " + CLEAN,
        "#" + CLEAN,
        FRAME.to_csv(),
        FRAME.rename(columns={"id": "who"}).to_csv(),
        FRAME.set_index("id").rename_axis(None).to_csv(),
        FRAME[["part", "age", "city", "id", "y"]].to_csv(index=False),
        FRAME.to_parquet(),
        FRAME.set_index("id").rename_axis(None).astype({"city": "category"}).to_parquet(),
    ],
)
def test_spellings_of_one_file(read, content):
    graph, _ = read(content, label="y", split="part")
    assert graph.ids.tolist() == ["c", "b", "a"]
    assert dense(graph.matrix) == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert dense(graph.features) == FEATURES
    assert graph.labels.names == ("no", "yes")
    assert graph.labels.values[graph.labels.known].tolist() == [0, 1]
    assert {k: v.tolist() for k, v in graph.splits.items()} == {"train": [0], "validation": [1]}


def test_file_without_header(read):
    graph, columns = read("a 5 x\nb 6 y\nc 7 x\n", label="3")
    assert graph.ids.tolist() == ["a", "b", "c"] and graph.labels.names == ("x", "y")
    assert columns == (Column("2", None, 6),)


def test_one_column_of_ids_with_spaces(read):
    graph, _ = read("id\nAnn Lee\nBob Ray\n", "from,to\nBob Ray,Ann Lee\n")
    assert graph.ids.tolist() == ["Ann Lee", "Bob Ray"] and graph.features is None


def test_node_missing_from_the_node_file_is_added(read):
    graph, _ = read(CLEAN, "from,to\nz,a\na,x\n", label="y", split="part")
    assert graph.ids.tolist() == ["c", "b", "a", "z", "x"] and graph.num_edges == 2
    assert dense(graph.features) == [*FEATURES, [3, 0, 1], [3, 0, 1]]
    assert graph.labels.known.tolist() == [True, True, False, False, False]
    assert "added 2 nodes" in graph.describe()


def test_stored_columns_are_used_as_they_are(read):
    _, columns = read(CLEAN, ignore=["y", "part"])
    stored = tuple(Column(**json.loads(json.dumps(dataclasses.asdict(c)))) for c in columns)
    assert stored == columns == (Column("age", None, 3), Column("city", ["Rome"]))
    graph, _ = read("id,CITY,new,Age\na,rome,1,\nb, Rome,1,10\nc,,1,20\n", columns=stored)
    assert dense(graph.features) == [[3, 0, 1], [10, 1, 0], [20, 0, 1]]
    with pytest.raises(InputError, match="no column 'city'"):
        read("id,age\na,1\n", columns=stored)


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["a@x.org", "b@x.org", "", ""], "no value occurs twice"),
        (["", "NA"], "no values"),
        (["train", "train", "Test", ""], "--split"),
        *(
            ([date, date, ""], "dates")
            for date in (
                *("2024-01-31", "1/31/2024", "31.01.24", "2024/01/31", "31 Jan 2024"),
                *("January 31, 2024", "2024-01-31T10:00:00Z", "Wed, 31 Jan 2024 10:00"),
            )
        ),
    ],
)
def test_columns_that_are_left_out(read_column, cells, why):
    graph, columns = read_column(cells)
    assert graph.features is None and not columns
    assert "'y'" in graph.notes[0] and why in graph.notes[0]


@pytest.mark.parametrize("twin", ["zürich", "Zu\u0308rich", "Zürich."])
def test_values_spelt_in_two_ways_stay_apart_with_a_note(read_column, twin):
    graph, _ = read_column(["Zürich", "Zürich", twin])
    assert dense(graph.features) == [[1, 0], [1, 0], [0, 1]]
    assert f"'Zürich', '{twin}'" in graph.notes[0]


def test_label_lists_between_spaces(read):
    assert read("id y\na p|q\nb q|r\n", label="y")[0].labels.names == ("p", "q", "r")


def test_dates_as_numbers_are_told_by_name(read):
    _, columns = read("id,signup_date,income\na,45000,45000\nb,45100,45100\n")
    assert [column.name for column in columns] == ["income"]


def test_many_categories_are_capped_and_sparse(read_column):
    graph, (column,) = read_column([f"c{n // 2}" for n in range(2000)] + ["c999"])
    assert len(column.categories) == MAX_CATEGORIES and "c999" in column.categories
    assert sp.issparse(graph.features) and graph.features.nnz == 2001
    assert graph.features[2000, column.categories.index("c999")] == 1


@pytest.mark.parametrize("cell", ["about 3", "#DIV/0!", "inf", "-Infinity", "1e60"])
def test_stray_cell_among_numbers(read_column, cell):
    with pytest.raises(InputError, match=f"line 4: '{cell}' in column 'y'"):
        read_column([1, 2, cell, 4])


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from(["", "NA", "null", "?", "-"]), max_size=8))
def test_numbers_are_kept_and_gaps_get_the_mean(tmp_path_factory, cells):
    cells = [0.5, *cells]
    folder = tmp_path_factory.mktemp("nodes")
    (folder / "e").write_text("source,target\n")
    (folder / "n").write_text("id,x\n" + "".join(f"{n},{x}\n" for n, x in enumerate(cells)))
    mean = np.mean([x for x in cells if isinstance(x, float)])
    expected = [x if isinstance(x, float) else mean for x in cells]
    features = read_graph(folder / "e", folder / "n").features
    np.testing.assert_allclose(features[:, 0], expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("cells", "task", "names", "values"),
    [
        (["NA", "None", "", "EU"], None, ("EU", "NA", "None"), [1, 2, None, 0]),
        ([10, 2, "NA", 2], None, ("2", "10"), [1, 0, None, 0]),
        (["c10", "c2"], None, ("c2", "c10"), [1, 0]),
        ([2.0, 1.0, "", 1], None, ("1.0", "2.0"), [1, 0, None, 0]),
        ([1, 2, 3, "other"], None, ("1", "2", "3", "other"), [0, 1, 2, 3]),
        ([0.5, 1.5], "classification", ("0.5", "1.5"), [0, 1]),
        ([0.5, "?", 2], None, ("y",), [[0.5], None, [2]]),
        ([1, 2], "regression", ("y",), [[1], [2]]),
        (range(0, 300, 7), None, ("y",), [[n] for n in range(0, 300, 7)]),
        (["b|a", "", "c; a"], None, ("a", "b", "c"), [[1, 1, 0], None, [1, 0, 1]]),
        (["b", "a"], "multilabel", ("a", "b"), [[0, 1], [1, 0]]),
    ],
)
def test_one_label_column(read_column, cells, task, names, values):
    labels = read_column(cells, label="y", task=task)[0].labels
    assert labels.names == names
    pairs = zip(labels.values.tolist(), labels.known, strict=True)
    assert [value if known else None for value, known in pairs] == values


def test_many_numbered_classes(read_column):
    assert len(read_column(list(range(40)) * 5, label="y")[0].labels.names) == 40
    with pytest.raises(InputError, match="1,001 different labels, and the limit is 1,000"):
        read_column([f"c{n}" for n in range(1001)], label="y")


def test_several_label_columns(read):
    content = "id,p,q,r\na,1,Yes,2.5\nb,0.0,false,3\nc,,true,4\n"
    graph, _ = read(content, label="p, q")
    assert graph.labels.task == "multilabel" and graph.labels.names == ("p", "q")
    assert graph.labels.values.tolist() == [[1, 1], [0, 0], [0, 0]]
    assert graph.labels.known.tolist() == [True, True, False]
    assert "1 nodes lack some of their labels" in graph.describe()
    labels = read(content, label="r,p")[0].labels
    assert labels.task == "regression" and labels.values[:2].tolist() == [[2.5, 1], [3, 0]]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (CLEAN, {"label": "why"}, "'why' for --label; its columns are 'id', 'age'"),
        (CLEAN, {"split": "prat"}, "'prat' for --split; its columns"),
        (CLEAN, {"ignore": ["town"]}, "'town' for --ignore; its columns"),
        (CLEAN, {"split": "city"}, "line 2: 'Rome' in column 'city' is not train"),
        (CLEAN, {"label": "id"}, "used twice"),
        (CLEAN, {"label": "city", "task": "regression"}, "line 2: 'Rome' .* not a number"),
        (CLEAN + "b,1,,,\n", {}, "line 5: id 'b' is already on line 3"),
        (CLEAN + ",1,,,\n", {}, "line 5: '' in column 'id'"),
        (CLEAN + "Total,6,,,\n", {}, "line 5: .* totals"),
        ("id,x,x\na,1,2\n", {}, "more than one column 'x'"),
        ("id,y\na,\n", {"label": "y"}, "no node has a label"),
        ("id,y\na,NA\n", {"label": "y", "task": "regression"}, "no node has a label"),
        ("id,x\n", {}, "no nodes"),
        ("id,x\nA,1\nB,2\n", {}, "compared as text"),
    ],
)
def test_mistakes(read, content, flags, message):
    with pytest.raises(InputError, match=f"nodes.csv.*{message}"):
        read(content, **flags)


@pytest.mark.parametrize("flag", ["label", "split", "features", "ignore"])
def test_flags_that_need_a_node_file(flag):
    with pytest.raises(InputError, match=f"--{flag} needs a node file"):
        read_graph("edges.csv", **{flag: "x"})


@pytest.mark.parametrize("name", ["x.npy", "x.npz"])
def test_feature_matrix_follows_the_columns(read, tmp_path, name):
    matrix = np.array([[1, 0], [0, 2]])
    np.save(tmp_path / "x.npy", matrix)
    sp.save_npz(tmp_path / "x.npz", sp.coo_matrix(matrix))
    graph, _ = read("id,age\nb,4\na,6\n", features=tmp_path / name)
    assert dense(graph.features) == [[4, 1, 0], [6, 0, 2], [5, 0, 0]]
    assert sp.issparse(graph.features) == (name == "x.npz")


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda file: np.save(file, np.ones((2, 2))), "has 2 rows"),
        (lambda file: np.save(file, [[1], [np.nan], [2]]), r"row 2 \(node b\)"),
        (lambda file: np.save(file, ["a", "b", "c"]), "matrix of numbers"),
        (lambda file: np.save(file, np.array([{}, {}, {}])), "numpy.save"),
        (lambda file: np.savez(file, x=np.ones((3, 2))), "save_npz"),
        (lambda file: None, "numpy.save"),
    ],
)
def test_bad_feature_matrix(read, tmp_path, save, message):
    with (tmp_path / "x.npy").open("wb") as file:
        save(file)
    with pytest.raises(InputError, match=f"x.npy.*{message}"):
        read(CLEAN, features=tmp_path / "x.npy")


def test_airports(data_dir):
    folder = data_dir / "airports"
    graph = read_graph(
        folder / "usa-airports.edgelist", folder / "labels-usa-airports.txt", label="label"
    )
    assert (graph.num_nodes, graph.num_edges) == (1190, 13599)
    assert graph.labels.names == ("0", "1", "2", "3") and graph.features is None
