"""The training loop, losses and metrics."""

from tfgrl.training.loop import History, Training, train
from tfgrl.training.metrics import METRICS, Scorer
from tfgrl.training.nodes import Consistency, NodeObjective

__all__ = ["METRICS", "Consistency", "History", "NodeObjective", "Scorer", "Training", "train"]
