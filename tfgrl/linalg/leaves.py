"""The operators that hold data. Each is float32 unless `dtype` says otherwise."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.linalg.csr import CSR, multiply_handle
from tfgrl.linalg.operator import Memo, Operator


def sparse(matrix: Any, dtype: Any = tf.float32) -> Operator:
    """A SciPy sparse matrix, multiplied by the CSR kernel."""
    return Sparse(sp.csr_array(matrix, dtype=tf.as_dtype(dtype).as_numpy_dtype, copy=True))


def dense(matrix: Any, dtype: Any = tf.float32) -> Operator:
    return Dense(_tensor(matrix, 2, dtype))


def diagonal(values: Any, dtype: Any = tf.float32) -> Operator:
    return Diagonal(_tensor(values, 1, dtype))


def ones(rows: int, columns: int | None = None, dtype: Any = tf.float32) -> Operator:
    """The all-ones matrix, square by default. It stores nothing."""
    columns = rows if columns is None else columns
    return Ones(checks.count("rows", rows), checks.count("columns", columns), dtype)


class Sparse(Operator):
    def __init__(self, matrix: sp.csr_array) -> None:
        if matrix.ndim != 2:
            raise InputError(f"expected 2 dimensions, got shape {matrix.shape}")
        super().__init__(matrix.shape[0], matrix.shape[1], tf.as_dtype(matrix.dtype))
        self.matrix = matrix

    def _entries(self) -> CSR:
        entries = self.matrix.tocoo()
        indices = tf.constant(np.column_stack(entries.coords), tf.int64)
        return CSR(indices, tf.constant(entries.data), tf.constant(entries.shape, tf.int64))

    @cached_property
    def _handle(self) -> tf.Tensor:
        return self._entries().handle()

    @cached_property
    def _captured(self) -> CSR:
        """A traced function cannot capture a handle, so it gets the entries."""
        with tf.init_scope():
            return self._entries()

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        if not tf.executing_eagerly():
            return tf.ensure_shape(self._captured @ x, (self.rows, None))

        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            return self.T @ tf.convert_to_tensor(upstream)

        return tf.custom_gradient(lambda x: (multiply_handle(self._handle, x), gradient))(x)

    def transpose(self) -> Operator:
        return Sparse(self.matrix.T.tocsr())


class Dense(Operator):
    def __init__(self, matrix: tf.Tensor, transposed: bool = False) -> None:
        rows, columns = matrix.shape[:: -1 if transposed else 1]
        super().__init__(rows, columns, matrix.dtype)
        self.matrix, self.transposed = matrix, transposed

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        return tf.matmul(self.matrix, x, transpose_a=self.transposed)

    def transpose(self) -> Operator:
        return Dense(self.matrix, not self.transposed)


class Diagonal(Operator):
    def __init__(self, values: tf.Tensor) -> None:
        super().__init__(values.shape[0], values.shape[0], values.dtype)
        self.values = values

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        return self.values[:, None] * x

    def transpose(self) -> Operator:
        return self


class Ones(Operator):
    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        return tf.tile(tf.reduce_sum(x, axis=0, keepdims=True), (self.rows, 1))

    def transpose(self) -> Operator:
        return Ones(self.columns, self.rows, self.dtype)


def _tensor(values: Any, rank: int, dtype: Any) -> tf.Tensor:
    tensor = tf.cast(values if tf.is_tensor(values) else np.asarray(values), dtype)
    if tensor.shape.rank != rank:
        raise InputError(f"expected {rank} dimensions, got shape {tensor.shape}")
    return tensor
