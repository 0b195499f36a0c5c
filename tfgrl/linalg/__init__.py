"""Sparse linear algebra on TensorFlow's CSR kernel."""

from tfgrl.linalg.csr import CSR, power_blocks
from tfgrl.linalg.matrices import Matrix, matmul, to_dense, with_values

__all__ = ["CSR", "Matrix", "matmul", "power_blocks", "to_dense", "with_values"]
