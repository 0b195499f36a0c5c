"""Keras layers for graphs. A graph layer is called on `[features, adjacency]`."""

from tfgrl.layers.adjacency import NORMALIZATIONS, adjacency_input
from tfgrl.layers.dense import Dense
from tfgrl.layers.dropout import Dropout
from tfgrl.layers.feature_scaling import FeatureScaling
from tfgrl.layers.gat_conv import GATConv
from tfgrl.layers.gcn_conv import GCNConv
from tfgrl.layers.gcnii_conv import GCNIIConv
from tfgrl.layers.graph_layer import GraphLayer
from tfgrl.layers.graph_norm import GraphNorm
from tfgrl.layers.group_lasso import GroupLasso
from tfgrl.layers.label_propagation import LabelPropagation
from tfgrl.layers.laplacian_regularization import LaplacianRegularization
from tfgrl.layers.mixhop_conv import MixHopConv
from tfgrl.layers.mixhop_output import MixHopOutput
from tfgrl.layers.ngcn import NGCN
from tfgrl.layers.sage_conv import SAGEConv

__all__ = [
    "NGCN",
    "NORMALIZATIONS",
    "Dense",
    "Dropout",
    "FeatureScaling",
    "GATConv",
    "GCNConv",
    "GCNIIConv",
    "GraphLayer",
    "GraphNorm",
    "GroupLasso",
    "LabelPropagation",
    "LaplacianRegularization",
    "MixHopConv",
    "MixHopOutput",
    "SAGEConv",
    "adjacency_input",
]
