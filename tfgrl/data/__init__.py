"""Graphs from users' files, named datasets and generators."""

from tfgrl.data.datasets import DATASETS, load_dataset
from tfgrl.data.files import read_graph
from tfgrl.data.synthetic import homophily_graph

__all__ = ["DATASETS", "homophily_graph", "load_dataset", "read_graph"]
