"""usage: tfgrl classify [--dataset=NAME | --edges=FILE --nodes=FILE --label=COLUMN] [--out=DIR]

Labels the unlabelled nodes of a graph, by default the built-in one. It writes predictions, a
report and a SavedModel to a run folder, by default a new one under runs/.
"""

import itertools
import time
from pathlib import Path

from tfgrl_experiments import command, flags
from tfgrl_experiments.flags import FLAGS


def main() -> None:
    from tfgrl import InputError, draw_splits, runs
    from tfgrl.data.datasets import canonical_name
    from tfgrl.data.giveaways import giveaways
    from tfgrl.data.tables import listing
    from tfgrl.models import fit_classifier
    from tfgrl_experiments import summary
    from tfgrl_experiments.inputs import read_input
    from tfgrl_experiments.presets import configure

    started = time.perf_counter()
    if FLAGS.edges and not (FLAGS.nodes and FLAGS.label):
        raise InputError("--edges needs --nodes and --label, to say which labels to learn")
    dataset = None if FLAGS.edges else canonical_name(FLAGS.dataset or "homophily")
    settings, config = configure(FLAGS.config, FLAGS.gin, dataset, FLAGS.epochs)
    out = Path(FLAGS.out) if FLAGS.out else _new_folder()
    runs.check_destination(out, FLAGS.overwrite)

    source = read_input()
    graph = source.graph
    if graph.labels and not graph.splits:
        graph = graph.with_nodes(splits=draw_splits(graph.labels, seed=FLAGS.seed))
        graph = graph.with_notes("drew the split")
    if (
        graph.directed
        and graph.num_edges
        and graph.labels
        and not graph.matrix.sum(axis=0)[graph.labels.known].any()
    ):
        raise InputError(
            "with --directed a node reads only from its sources, and no labelled node has any: "
            "leave out --directed, or swap --source and --target"
        )
    print(f"Read {graph.describe()}")
    summary.print_columns(source.columns)
    warnings = [
        f"Column {listing([name])} alone gives the label away: if it is not known before the "
        "label is, leave it out with --ignore."
        for name in giveaways(graph, source.columns)[:10]
    ]
    for warning in warnings:
        print(warning)

    results = []
    for seed in range(FLAGS.seed, FLAGS.seed + FLAGS.runs):
        graph = source.with_split(seed) if source.with_split else graph
        start = time.perf_counter()
        with command.progress(f"seed {seed}", settings["training"].epochs) as progress:
            metric = FLAGS.metric or source.metric
            classifier = fit_classifier(
                graph, **settings, metric=metric, seed=seed, progress=progress
            )
        results.append(runs.Result.of(seed, graph, classifier, time.perf_counter() - start))
        summary.print_result(results[-1])

    with runs.whole_folder(out, FLAGS.overwrite) as folder:
        metrics = runs.write_run(
            folder,
            results,
            columns=source.columns,
            source=source.record,
            config=config,
            warnings=warnings,
            started=started,
        )
    summary.print_metrics(metrics)
    print(f"Wrote {out}: predictions.csv, report.html, saved_model, model.keras")


def _new_folder() -> Path:
    paths = (Path("runs", f"{Path(FLAGS.config).stem}-{number}") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


if __name__ == "__main__":
    accepted = flags.DATASET + flags.FILES + flags.EDGE_OPTIONS + flags.NODE_OPTIONS
    command.run(main, __doc__, accepted + flags.TRAINING + flags.OUTPUT)
