"""Graph representation learning for TensorFlow and Keras 3."""

import os

# TensorFlow otherwise gets each large tensor from the operating system anew, and the page faults
# cost more than most ops. It reads this when it first allocates.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")

from tfgrl import data, layers, linalg, models, runs, training
from tfgrl.data import load_dataset, read_graph
from tfgrl.errors import InputError
from tfgrl.graph import Graph, Labels, draw_splits

__all__ = [
    "Graph",
    "InputError",
    "Labels",
    "data",
    "draw_splits",
    "layers",
    "linalg",
    "load_dataset",
    "models",
    "read_graph",
    "runs",
    "training",
]
