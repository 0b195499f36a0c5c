"""Every command's flags, defined once."""

from typing import Any

from absl import flags

FLAGS = flags.FLAGS

DATASET = [
    flags.DEFINE_string("dataset", None, "A named graph; see `tfgrl list`."),
    flags.DEFINE_string("data_dir", None, "Where named graphs are, instead of TFGRL_DATA."),
]
FILES = [
    flags.DEFINE_string("edges", None, "A file of source, target and an optional weight column."),
    flags.DEFINE_string("nodes", None, "A file with an id first; other columns are features."),
    flags.DEFINE_string("features", None, "A .npy or sparse .npz matrix in the node file's order."),
]
EDGE_OPTIONS = [
    flags.DEFINE_string("source", None, "The edge file's source column."),
    flags.DEFINE_string("target", None, "The edge file's target column."),
    flags.DEFINE_string("weight", None, "The edge file's weight column, if not called weight."),
    flags.DEFINE_bool("header", None, "Whether the edge file has a header, if that is unclear."),
    flags.DEFINE_bool("directed", None, "Keep a-b and b-a apart; a node reads from its sources."),
    flags.DEFINE_bool("bipartite", None, "Whether equal source and target ids are two nodes."),
]
IGNORE = [
    flags.DEFINE_string("ignore", None, "Columns that are not features, separated by commas."),
]
NODE_OPTIONS = [
    flags.DEFINE_string("label", None, "The label column, or several separated by commas."),
    flags.DEFINE_string(
        "task", None, "classification, multilabel or regression, if not as guessed."
    ),
    flags.DEFINE_string(
        "split", None, "A column of train, validation and test; else one is drawn."
    ),
    *IGNORE,
]
TRAINING = [
    flags.DEFINE_string("config", "mixhop", "A preset's name or a gin file; see `tfgrl list`."),
    flags.DEFINE_multi_string("gin", [], "A setting, such as 'mixhop.dropout=0.3'."),
    flags.DEFINE_string(
        "metric", None, "What to select and report on; by default the labels decide."
    ),
    flags.DEFINE_integer("epochs", None, "The most epochs to train.", lower_bound=1),
    flags.DEFINE_integer("runs", 1, "How many seeds to train and report.", lower_bound=1),
    flags.DEFINE_integer("seed", 0, "The first seed.", lower_bound=0, upper_bound=10**9),
]
RUN = [flags.DEFINE_string("run", None, "A finished run's folder.")]
OUTPUT = [
    flags.DEFINE_string("out", None, "Where to write."),
    flags.DEFINE_bool("overwrite", False, "Replace an earlier result at --out."),
]


def given(holders: list[flags.FlagHolder]) -> dict[str, Any]:
    """The values of those flags that were set."""
    return {holder.name: holder.value for holder in holders if holder.value is not None}
