"""Graphs in memory: ids, edges, features, labels and splits."""

from tfgrl.graph.graph import Features, Graph
from tfgrl.graph.labels import Labels, Task
from tfgrl.graph.splits import SPLITS, draw_splits

__all__ = ["SPLITS", "Features", "Graph", "Labels", "Task", "draw_splits"]
