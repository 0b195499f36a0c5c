import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from sklearn.metrics import average_precision_score

from tests.experiments.reading import read_csv, read_json, serve


def ends(nodes, edges):
    index = pd.Index(nodes.id)
    return {name: index.get_indexer(edges[name]) for name in ("source", "target")}


def test_from_files_to_predictions_and_a_served_model(
    classify, tables, tfgrl_main, tmp_path, capsys
):
    nodes, edges = tables
    run = classify(nodes, edges, "--runs=2")
    assert "Feature columns: Age (years), Source, spend" in capsys.readouterr().out
    predictions, metrics = read_csv(run / "predictions.csv"), read_json(run / "metrics.json")
    assert list(predictions) == ["id", "label", "probability", "<script>", "cat", "dog"]
    assert predictions.id.tolist() == nodes.id.tolist()
    probabilities = predictions.iloc[:, 3:]
    assert predictions.label.equals(probabilities.idxmax(axis=1))
    assert predictions.probability.equals(probabilities.max(axis=1))
    saved = np.argmax(metrics["validation"]["values"])
    accuracy = (predictions.label == nodes.kind)[nodes.part == "test"].mean()
    assert metrics["test"]["values"][saved] == pytest.approx(accuracy) and accuracy > 0.85
    assert (metrics["metric"], metrics["runs"]) == ("accuracy", 2)
    assert metrics["seconds"] > metrics["fit_seconds"] > 0
    report = (run / "report.html").read_text()
    assert "<script" not in report and "&lt;script&gt;" in report and 'src="http' not in report

    names = read_json(run / "run.json")["column_inputs"]
    columns = {names[name]: nodes[name].tolist() for name in names}
    np.testing.assert_allclose(
        serve(run, "columns", **columns, **ends(nodes, edges)), probabilities, atol=1e-5
    )

    # New files: other order, no labels, an unseen category where the cell was empty.
    nodes.drop(columns=["kind", "part"]).replace({"Source": {"": "post"}}).iloc[
        ::-1, [0, 3, 2, 1]
    ].to_csv(tmp_path / "new.csv", index=False)
    files = [f"--nodes={tmp_path / 'new.csv'}", f"--edges={tmp_path / 'edges.csv'}"]
    command = ["predict", f"--run={run}", *files, f"--out={tmp_path / 'out.csv'}"]
    assert tfgrl_main(*command) == 0
    np.testing.assert_allclose(
        read_csv(tmp_path / "out.csv").iloc[::-1, 3:], probabilities, atol=1e-5
    )
    assert tfgrl_main(*command) == 1 and "--overwrite" in capsys.readouterr().err

    again = classify(nodes, edges, f"--config={run / 'config.gin'}", "--runs=2", out="again")
    assert read_csv(again / "predictions.csv").equals(predictions)


@pytest.mark.parametrize("directed", [False, True])
def test_serving_merges_edges_as_the_reader_does(classify, tables, directed):
    nodes, edges = tables[0].drop(columns="Source"), tables[1]
    rng = np.random.default_rng(0)
    loops = pd.DataFrame(
        {"source": nodes.id[[0, 0, 1, 2, 2, 2]], "target": nodes.id[[0, 0, 1, 2, 2, 2]]}
    )
    reverse = edges[:300].rename(columns={"source": "target", "target": "source"})
    edges = pd.concat([edges, reverse, edges[200:400], loops]).sample(frac=1, random_state=0)
    edges["weight"] = rng.integers(1, 3, len(edges))
    run = classify(nodes, edges, "--config=gat", *["--directed"] * directed)
    request = {"features": nodes[["Age (years)", "spend"]].to_numpy(), **ends(nodes, edges)}
    served = serve(run, "weighted", **request, weight=edges.weight.to_numpy())
    np.testing.assert_allclose(served, read_csv(run / "predictions.csv").iloc[:, 3:], atol=1e-5)
    np.testing.assert_allclose(
        serve(run, **request), serve(run, "weighted", **request, weight=np.ones(len(edges)))
    )
    small = {"features": request["features"][:3], "source": [0, 2, 1], "target": [1, 2, 0]}
    once = serve(run, **small | {"source": [0, 2], "target": [1, 2]})
    assert np.allclose(serve(run, **small), once) != directed
    with pytest.raises(tf.errors.InvalidArgumentError, match="row numbers"):
        serve(run, **small | {"source": [0, 3, 1]})


@pytest.mark.parametrize("preset", ["gcn", "label_propagation"])
def test_a_model_without_features_is_served_by_id(
    classify, tables, tfgrl_main, write_files, tmp_path, preset, capsys
):
    nodes, edges = tables[0][["id", "kind", "part"]], tables[1]
    run = classify(nodes, edges, f"--config={preset}")
    desired = read_csv(run / "predictions.csv").iloc[:, 3:].to_numpy()
    np.testing.assert_allclose(serve(run, id=["n9", "007"]), desired[[9, 0]], atol=1e-6)
    with pytest.raises(tf.errors.InvalidArgumentError, match="unknown id"):
        serve(run, id=["7"])
    command = ["predict", f"--run={run}", f"--out={tmp_path / 'out.csv'}", "--overwrite"]
    assert tfgrl_main(*command, *write_files(tmp_path, nodes[::-1], edges)) == 0
    np.testing.assert_allclose(read_csv(tmp_path / "out.csv").iloc[::-1, 3:], desired, atol=1e-5)
    assert tfgrl_main(*command, *write_files(tmp_path, nodes, edges.replace("n9", "new"))) == 1
    assert "node new was not in the training graph" in capsys.readouterr().err


def test_one_fraud_in_two_hundred(classify, capsys):
    rng = np.random.default_rng(0)
    fraud = np.arange(6000) % 200 == 0
    x = rng.normal(size=6000) + 3.5 * fraud
    nodes = pd.DataFrame({"id": range(6000), "x": x, "kind": np.where(fraud, "fraud", "fine")})
    run = classify(
        nodes,
        pd.DataFrame(rng.integers(0, 6000, (9000, 2)), columns=["from", "to"]),
        "--epochs=300",
    )
    metrics, predictions = read_json(run / "metrics.json"), read_csv(run / "predictions.csv")
    assert (
        metrics["metric"] == "average_precision" and metrics["per_class"]["fraud"]["support"] == 6
    )
    assert (predictions.label[fraud] == "fraud").mean() > 0.3
    assert average_precision_score(fraud, predictions.fraud) > 0.8 * average_precision_score(
        fraud, x
    )
    assert "fraud: precision" in capsys.readouterr().out


def test_multiple_labels(classify, tables):
    nodes, edges = tables
    nodes = nodes.replace({"kind": {"cat": "label|pet", "dog": "pet", "<script>": "=1+1"}})
    run = classify(nodes, edges)
    predictions = read_csv(run / "predictions.csv")
    assert list(predictions)[3:] == ["probability_=1+1", "probability_label", "probability_pet"]
    assert (predictions.label == nodes.kind.replace("=1+1", "'=1+1"))[
        nodes.part == "test"
    ].mean() > 0.8
    assert read_json(run / "metrics.json")["metric"] == "micro_f1"


def test_regression_without_test_nodes(classify, tables):
    nodes, edges = tables
    nodes = nodes.assign(kind=2e5 + 30 * nodes.spend, part=nodes.part.replace("test", ""))
    run = classify(nodes, edges, "--epochs=200")
    metrics, predictions = read_json(run / "metrics.json"), read_csv(run / "predictions.csv")
    assert (metrics["metric"], metrics["test"]) == ("r2", None)
    assert np.abs(predictions.prediction - nodes.kind).mean() < 0.2 * nodes.kind.std()
    assert "'spend'" in read_json(run / "run.json")["warnings"][0]


def test_a_column_that_gives_the_label_away_is_named(classify, tables, capsys):
    nodes, edges = tables
    classify(
        nodes.assign(sound=nodes.kind.map({"cat": "meow", "dog": "woof"})), edges, "--epochs=1"
    )
    warnings = [line for line in capsys.readouterr().out.splitlines() if "label away" in line]
    assert len(warnings) == 1 and "'sound'" in warnings[0]


def test_bipartite_ids_stay_apart(classify, tfgrl_main, tmp_path):
    kinds = np.arange(60) % 2
    nodes = pd.DataFrame({"id": range(60), "kind": kinds})
    edges = pd.DataFrame({"customer": range(60), "product": 1 - kinds})
    run = classify(nodes, edges, "--bipartite")
    predictions = read_csv(run / "predictions.csv")
    assert predictions.label.astype(int).tolist() == kinds.tolist()
    assert (
        tfgrl_main(
            "predict",
            f"--run={run}",
            f"--edges={tmp_path / 'edges.csv'}",
            f"--out={tmp_path / 'p.csv'}",
        )
        == 0
    )
    assert read_csv(tmp_path / "p.csv").label.equals(predictions.label)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["classify", "--epoch=3"], "Unknown command line flag 'epoch'"),
        (["classify", "--run=x"], "does not take --run"),
        (["classify", "--directed"], "--directed needs --edges"),
        (["classify", "--config=mixop"], "did you mean mixhop?"),
        (["classify", "--gin=mixhop.dropot=0.1"], "dropot"),
        (["classify", "--gin=mixhop.dropout="], "--gin=mixhop.dropout="),
        (["classify", "--gin=gcn.dropout=0.1"], "the method is mixhop"),
        (["classify", "--gin=cora/mixhop.l2=1"], "sets nothing"),
        (["classify", "--gin=mixhop.normalize=false"], "expected a value"),
        (["classify", "--gin=Training.epochs=5", "--epochs=9"], "leave one out"),
        (["classify", "--gin=import this"], "cannot import"),
        (["classify", "--gin=mixhop.dropout=2"], "got 2"),
        (["classify", "--gin=mixhop.hidden=8"], "`hidden` must be a list"),
        (["classify", "--gin=mixhop.output_widths=3"], "must divide"),
        (["classify", "--edges=no.csv", "--nodes=no.csv", "--label=y"], "no.csv"),
        (["classify", "--edges=e", "--nodes=n", "--label=y", "--dataset=cora"], "exclude"),
        (["predict", "--run=.", "--edges=e", "--out=o"], "not a run folder"),
    ],
)
def test_a_mistake_gets_one_line(tfgrl_main, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert tfgrl_main(*arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not list(tmp_path.iterdir())
