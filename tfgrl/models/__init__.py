"""Node classifiers. A method is a function from a `Blueprint` and its settings to logits."""

from tfgrl.models.baselines import label_propagation, mlp
from tfgrl.models.blueprint import Blueprint, Method
from tfgrl.models.classifier import Classifier
from tfgrl.models.convolutional import gat, gcn, gcnii, sage, sgc
from tfgrl.models.fitting import fit_classifier
from tfgrl.models.mixhop import count_delta_operators, learned_mixhop, mixhop
from tfgrl.models.ngcn import ngcn

METHODS = (gat, gcn, gcnii, label_propagation, learned_mixhop, mixhop, mlp, ngcn, sage, sgc)

__all__ = [
    "METHODS",
    "Blueprint",
    "Classifier",
    "Method",
    "count_delta_operators",
    "fit_classifier",
    "gat",
    "gcn",
    "gcnii",
    "label_propagation",
    "learned_mixhop",
    "mixhop",
    "mlp",
    "ngcn",
    "sage",
    "sgc",
]
