"""usage: tfgrl predict --run=DIR --edges=FILE [--nodes=FILE] --out=FILE

Labels the nodes of another graph with a finished run. The files are read as the run's own were.
"""

from pathlib import Path

from tfgrl_experiments import command, flags
from tfgrl_experiments.flags import FLAGS


def main() -> None:
    from tfgrl import InputError, runs
    from tfgrl_experiments import summary
    from tfgrl_experiments.inputs import read_input

    if not (FLAGS.run and FLAGS.out and (FLAGS.edges or FLAGS.dataset)):
        raise InputError("predict needs --run, --out, and --edges or --dataset")
    run = runs.load_run(FLAGS.run)
    if FLAGS.directed not in (None, run.source["directed"]):
        raise InputError(f"--directed must be {run.source['directed']}, as it was in training")
    stored = run.source.get("options", {})
    options = {key: stored[key] for key in ("source", "target", "weight") if key in stored}
    options |= {"directed": run.source["directed"], "bipartite": stored.get("bipartite", False)}
    if set(str(FLAGS.ignore).split(",")) & {column.name for column in run.columns}:
        raise InputError("--ignore names a column that the model was trained with")
    if run.classifier.tied and FLAGS.features:
        raise InputError("--features does not apply: this run's model reads no features")
    # A run on a named dataset has no columns to go by.
    infer = "dataset" in run.source and not (run.classifier.tied or FLAGS.features)
    with runs.whole_file(Path(FLAGS.out), FLAGS.overwrite) as path:
        source = read_input(
            None if infer else () if run.classifier.tied else run.columns, **options
        )
        graph = source.graph
        if graph.num_edges and graph.weighted != run.source["weighted"]:
            graph = graph.with_notes(f"the training graph was {'un' * graph.weighted}weighted")
        print(f"Read {graph.describe()}")
        summary.print_columns(source.columns)
        runs.write_predictions(path, run.classifier, graph, run.classifier.predict(graph))
    print(f"Wrote {FLAGS.out}")


if __name__ == "__main__":
    accepted = (
        flags.RUN + flags.FILES + flags.EDGE_OPTIONS + flags.IGNORE + flags.DATASET + flags.OUTPUT
    )
    command.run(main, __doc__, accepted)
