"""usage: tfgrl predict --run=DIR --edges=FILE [--nodes=FILE] --out=FILE

Labels the nodes of another graph with a finished run. The files are read as the run's own were.
"""

from pathlib import Path

from tfgrl_experiments import command, flags
from tfgrl_experiments.flags import FLAGS


def main() -> None:
    from tfgrl import InputError, runs
    from tfgrl_experiments.inputs import read_input

    if not (FLAGS.run and FLAGS.out and (FLAGS.edges or FLAGS.dataset)):
        raise InputError("predict needs --run, --out, and --edges or --dataset")
    run = runs.load_run(FLAGS.run)
    if FLAGS.directed not in (None, run.source["directed"]):
        raise InputError(f"--directed must be {run.source['directed']}, as it was in training")
    stored = run.source.get("options", {})
    options = {key: stored[key] for key in ("source", "target", "weight") if key in stored}
    options |= {"directed": run.source["directed"], "bipartite": stored.get("bipartite", False)}
    # A run that had only a feature matrix reads no columns; one on a dataset has none to go by.
    columns = () if run.classifier.tied else None if "dataset" in run.source else run.columns
    with runs.whole_file(Path(FLAGS.out), FLAGS.overwrite) as path:
        graph = read_input(columns, **options).graph
        print(f"Read {graph.describe()}")
        runs.write_predictions(path, run.classifier, graph, run.predict(graph))
    print(f"Wrote {FLAGS.out}")


if __name__ == "__main__":
    accepted = flags.RUN + flags.FILES + flags.EDGE_OPTIONS + flags.DATASET + flags.OUTPUT
    command.run(main, __doc__, accepted)
