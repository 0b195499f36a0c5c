import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfgrl.data.files import read_graph
from tfgrl.errors import InputError

CLEAN = "source,target,weight\nann,bob,1.5\nbob,cy,1200.25\n"
EDGES = {("ann", "bob"): 1.5, ("bob", "cy"): 1200.25}


@pytest.fixture
def read(tmp_path):
    def read(content, nodes=None, directed=True, **flags):
        path = tmp_path / "edges.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if nodes:
            flags["nodes"] = tmp_path / "nodes.csv"
            flags["nodes"].write_text(nodes)
        return read_graph(path, directed=directed, **flags)

    return read


def edges(graph):
    return {(graph.ids[s], graph.ids[t]): w for (s, t), w in graph.matrix.todok().items()}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", " ", "  \t ", ", ", " ; ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n", "\n  \n")),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        "# made by hand\n%rows: 2\n" + CLEAN.replace("bob,cy", "# a, b, c\n#more\nbob,cy"),
        "My friends\n" + CLEAN,
        "My friends,,\n,,\n" + CLEAN,
        "Exported,today\nBy,me,too\n\n" + CLEAN,
        "My three friends\n" + CLEAN.replace(",", " "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# " + CLEAN.replace(",", " "),
        "#" + CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        "source;target;weight\nann;bob;1,5\nbob;cy;1.200,25\n",
        'source,target,weight\nann,bob,15e-1\nbob,cy,"1,200.25"\n',
        '"Source", " TARGET ", "Weight"\n"ann", "bob", "1.5"\n"bob", "cy", "1200.25"\n',
        "weight,target,source\n1.5,bob,ann\n1200.25,cy,bob\n",
        ",a,b,weight\n0,ann,bob,1.5\n1,bob,cy,1200.25\n",
    ],
)
def test_spellings_of_one_file(read, content):
    graph = read(content)
    assert graph.ids.tolist() == ["ann", "bob", "cy"]
    assert edges(graph) == EDGES


def test_parquet(read):
    frame = pd.read_csv(io.StringIO(CLEAN))
    assert edges(read(frame.set_axis([7, 3]).to_parquet())) == EDGES
    assert edges(read(pd.DataFrame({"u": [2**62], "v": [1]}).to_parquet())) == {
        (str(2**62), "1"): 1
    }
    with pytest.raises(InputError, match="row 2: '' in column 'target'"):
        read(frame.assign(target=[1.0, float("nan")]).to_parquet())


def test_file_that_comes_in_many_blocks(read, monkeypatch):
    monkeypatch.setattr("tfgrl.data.delimited._BLOCK_BYTES", 64)
    pairs = [(f"n{n % 37}", f"n{n}") for n in range(300)]
    graph = read("from,to\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    assert edges(graph) == dict.fromkeys(pairs, 1)


def test_direction(read):
    assert edges(read("from,to,weight\n0,1,2\n1,0,5\n")) == {("0", "1"): 2, ("1", "0"): 5}


@pytest.mark.parametrize(
    ("content", "weight", "note"),
    [
        ("from,to\na,b\nb,a\n", 1, "merged 1 rows with their reverse"),
        ("from,to,weight\na,b,3\nb,a,3\n", 3, "merged 1 rows with their reverse"),
        ("from,to,weight\na,b,1\na,b,2\n", 3, "merged 1 repeated rows"),
        ("from,to\na,b\na,b\na,b\n", 3, "merged 2 repeated rows"),
    ],
)
def test_duplicates(read, content, weight, note):
    graph = read(content, directed=False)
    assert edges(graph) == {("a", "b"): weight, ("b", "a"): weight}
    assert note in graph.describe()


@pytest.mark.parametrize("weight", ["-1", "NaN", "heavy", "", "inf", "1e99", '"1,234"'])
def test_bad_weight_names_its_line(read, weight):
    with pytest.raises(InputError, match=r"edges.csv, line 7: .* in column 'weight'"):
        read(f'Title\nsource,target,weight,text\n\na,b,1,"x\ny"\n# note\nb,c,{weight},\n')


def test_third_column_is_a_weight_only_on_request(read):
    graph = read("source,target,rating\na,b,4\n")
    assert edges(graph) == {("a", "b"): 1}
    assert "'rating'" in graph.notes[0] and "--weight" in graph.notes[0]
    assert edges(read("source,target,rating\na,b,4\n", weight="Rating")) == {("a", "b"): 4}
    assert edges(read("1 2 4\n")) == {("1", "2"): 1}
    assert edges(read("1 2 4\n", source="2", target="1", weight="3")) == {("2", "1"): 4}


def test_columns_by_name(read):
    content = "when,boss,worker\nnow,ann,bob\n"
    assert edges(read(content, source="worker", target="boss")) == {("bob", "ann"): 1}
    with pytest.raises(InputError, match="'bos' for --target; its columns are 'when', 'boss'"):
        read(content, source="worker", target="bos")


def test_ids_are_text_in_order_of_appearance(read):
    ids = ["007", "7", "NA", "1e3", "1000000000", "0", str(2**70), str(2**70 + 1), "#tag", "%x"]
    rows = "".join(f"{a},{b}\n" for a, b in zip(ids[::2], ids[1::2], strict=True))
    assert read("source,target\n" + rows).ids.tolist() == ids


def test_hashtags_are_not_comments(read):
    assert edges(read("#a #b\n#b c\n", header=False)) == {("#a", "#b"): 1, ("#b", "c"): 1}


def test_hashtags_among_numbers(read):
    assert read("1,#a\n2,#a\n#a,3\n").num_edges == 3


def test_networkx_attributes_are_not_used(read):
    assert edges(read("0 1 {'a': 1, 'b': 2}\n")) == {("0", "1"): 1}


def test_commented_out_row_among_numbers(read):
    graph = read("1 2\n#2 3\n3 4\n")
    assert graph.ids.tolist() == ["1", "2", "3", "4"]
    assert "1 comment" in graph.describe()


@pytest.mark.parametrize(
    ("content", "flags", "first"),
    [
        ("ann,bob\nbob,cy\n", {"header": False}, "ann"),
        ("ann,bob\nbob,cy\n", {"header": True}, "bob"),
        ("ann,bob\nbob,cy\n", {"nodes": "id\nann\nbob\ncy\n"}, "ann"),
        ("ann,bob\nbob,cy\n", {"nodes": "id\nbob\ncy\n"}, "ann"),
        ("ann,bob,3\nbob,cy,4\n", {}, "ann"),
        ("mentor,pupil\nbob,cy\n", {"nodes": "id\nbob\ncy\n"}, "bob"),
        ("mentor,pupil\n1,2\n", {}, "1"),
        ("user_a,user_b\nbob,cy\n", {}, "bob"),
        ("customer,product\nbob,tea\n", {}, "bob"),
        ("Karate club network\n1 2\n2 3\n", {}, "1"),
    ],
)
def test_header(read, content, flags, first):
    graph = read(content, **flags)
    assert min(edges(graph))[0] == first


@pytest.mark.parametrize(
    "content",
    [
        "ann,bob\nbob,cy\n",
        "mentor,pupil\nbob,cy\n",
        "node1,node2\nnode3,node4\n",
        "book,page\npage,ink\n",
    ],
)
def test_header_that_cannot_be_told(read, content):
    with pytest.raises(InputError, match=r"line 1: .*--header or --noheader"):
        read(content)


@pytest.mark.parametrize("nodes", [None, "id\n17\n3\n"])
def test_two_kinds_are_never_merged_unasked(read, nodes):
    content = "customer,product\n17,3\n3,17\n"
    with pytest.raises(InputError, match=r"id 17: pass --bipartite .* --nobipartite"):
        read(content, nodes)
    assert read(content, nodes, bipartite=False).ids.tolist() == ["17", "3"]
    graph = read(content, nodes, bipartite=True)
    assert graph.ids[graph.is_target].tolist() == ["3", "17"]
    assert graph.ids[~graph.is_target].tolist() == ["17", "3"]
    assert edges(graph) == {("17", "3"): 1, ("3", "17"): 1}
    assert graph.is_target[graph.matrix.indices].all()


@pytest.mark.parametrize(
    "names", ["node1,node2", "user_a,user_b", "citing,cited", "payer,payee", "FromId,ToId", "u,v"]
)
def test_names_of_one_kind(read, names):
    graph = read(f"{names}\n1,2\n2,3\n")
    assert graph.num_nodes == 3 and graph.is_target is None


def test_unusual_names_are_settled_by_the_ids(read):
    with pytest.raises(InputError, match="--bipartite"):
        read("mentor,pupil\n1,2\n2,3\n")
    assert read("mentor,pupil\n1,2\n2,3\n", "id\n1\n2\n3\n").num_nodes == 3
    assert read("customer,product\na,b\nb,c\n").num_nodes == 3


def test_columns_that_share_no_id_are_bipartite(read):
    assert read("0 1\n7 8\n").is_target.tolist() == [False, True, False, True]
    assert read("0 1\n7 8\n", bipartite=False).is_target is None
    for bipartite in (None, True):
        graph = read("user,item\nann,tea\n", "id\ntea\nann\nbob\n", bipartite=bipartite)
        assert graph.is_target.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("# nothing\n\n", "is empty"),
        ("source,target\n", "no edges"),
        ("1\n2\n", "one column"),
        ("1,2\n\n3,4,5\n6,7\n", "line 3: expected 2 cells as on line 1, found 3"),
        ("1,2\n3,4,5\n6,7,8\n", "line 2: expected 2 cells"),
        ("source,target\n1,2\n3\n", "line 3: expected 2 cells"),
        ("source,target\n1,2\n3,\n", "line 3: '' in column 'target'"),
        ('from,to,text\n1,2,"oh\n3,4,no\n', "line 2: a quote is never closed"),
        ("from,to\n1,2\nfrom,to\n3,4\n", "line 3: .* repeats the header"),
        ("source,weight\n1,2\n", "lacks a source or target"),
        ("from,to\nZoë,b\n".encode("latin-1"), "line 2: not UTF-8"),
        (CLEAN.encode("utf-16-le"), "NUL"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip file is damaged"),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-9], "Parquet file is damaged"),
        ("%%MatrixMarket matrix\n2 2 1\n1 2 1\n", "Matrix Market"),
    ],
)
def test_mistakes(read, content, message):
    with pytest.raises(InputError, match=f"edges.csv.*{message}") as caught:
        read(content)
    assert "\n" not in str(caught.value)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"nope\.csv: No such file"):
        read_graph(tmp_path / "nope.csv")
    with pytest.raises(InputError, match="directory"):
        read_graph(str(tmp_path))


IDS = st.text('ab01é,;|" .', min_size=1, max_size=5).filter(lambda name: name == name.strip())


@given(st.lists(st.tuples(IDS, IDS), min_size=1, unique=True), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.mktemp("edges") / "edges.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("source", "target"), *pairs])
    assert edges(read_graph(path, directed=True)) == dict.fromkeys(pairs, 1)


@given(st.text('ab12,; \t\n"#.', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_gives_a_graph_or_a_message(tmp_path_factory, text, header):
    path = tmp_path_factory.mktemp("edges") / "edges.csv"
    path.write_text(text)
    try:
        assert read_graph(path, header=header).num_edges
    except InputError as error:
        assert "edges.csv" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("name", "directed", "size"),
    [
        ("snap/Wiki-Vote.txt", True, (7115, 103689)),
        ("snap/CA-HepTh.txt", False, (9877, 25998)),
        ("snap/facebook_combined.txt", False, (4039, 88234)),
        ("collegemsg/CollegeMsg.txt.gz", True, (1899, 20296)),
    ],
)
def test_real_files(data_dir, name, directed, size):
    graph = read_graph(data_dir / name, directed=directed)
    assert (graph.num_nodes, graph.num_edges) == size
