"""The sparse product, lazy operators on it, and their decompositions."""

from tfgrl.linalg.blocks import concat, gather
from tfgrl.linalg.csr import CSR, power_blocks
from tfgrl.linalg.decompositions import SVD, Eigenpairs, NotConvergedError, eigh, lstsq, svd
from tfgrl.linalg.leaves import dense, diagonal, ones, sparse
from tfgrl.linalg.matrices import Matrix, matmul, to_dense, with_values
from tfgrl.linalg.operator import Operator, as_operator

__all__ = [
    "CSR",
    "SVD",
    "Eigenpairs",
    "Matrix",
    "NotConvergedError",
    "Operator",
    "as_operator",
    "concat",
    "dense",
    "diagonal",
    "eigh",
    "gather",
    "lstsq",
    "matmul",
    "ones",
    "power_blocks",
    "sparse",
    "svd",
    "to_dense",
    "with_values",
]
