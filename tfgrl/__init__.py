"""Graph representation learning for TensorFlow and Keras 3."""

from tfgrl.errors import InputError
from tfgrl.graph import Graph, Labels

__all__ = ["Graph", "InputError", "Labels"]
