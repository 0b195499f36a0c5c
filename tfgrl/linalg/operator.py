"""Matrices that are known only by their products, and the arithmetic that composes them."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError

# Within one product: the input and result of each operator that has been applied to it.
Memo = dict[tuple[int, int], tuple[tf.Tensor, tf.Tensor]]


class Operator(tf.linalg.LinearOperator):
    """A `LinearOperator` with lazy `+`, `-`, `*`, `@`, `**` and `.T`.

    `@` with a dense matrix or vector computes the product. No operator is applied to the same
    input twice within it, so a sum of powers costs one product per degree.

    A subclass implements `multiply` and `transpose`.

    >>> t = tfgrl.linalg.dense([[0, 1], [2, 0]])
    >>> ((t + 0.5 * t @ t).T @ [1, 0]).numpy().tolist()
    [1.0, 1.0]
    """

    __array_ufunc__ = None  # NumPy then leaves `number * operator` to this class.

    def __init__(self, rows: int, columns: int, dtype: tf.DType) -> None:
        self.rows, self.columns = int(rows), int(columns)
        super().__init__(dtype, is_square=self.rows == self.columns, name=type(self).__name__)

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        """The product with a dense matrix. Parts are applied through their `apply`."""
        raise NotImplementedError

    def transpose(self) -> "Operator":
        raise NotImplementedError

    def apply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        if (key := (id(self), id(x))) not in memo:
            memo[key] = x, self.multiply(x, memo)
        return memo[key][1]

    @cached_property
    def T(self) -> "Operator":
        """The transpose. It is always the same object, which lets its powers share products."""
        transposed = self.transpose()
        transposed.__dict__.setdefault("T", self)
        return transposed

    def _shape(self) -> tf.TensorShape:
        return tf.TensorShape([self.rows, self.columns])

    def _matmul(self, x: tf.Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> tf.Tensor:
        if x.shape.rank != 2:
            raise InputError(f"an operator multiplies a matrix or a vector, got shape {x.shape}")
        return (self.T if adjoint else self).apply(tf.transpose(x) if adjoint_arg else x, {})

    def __add__(self, other: Any) -> "Operator":
        if isinstance(other, Real) and other == 0:  # Where Python's `sum` starts.
            return self
        other = as_operator(other)
        check_fit("add", self, other, self.shape == other.shape)
        # Terms that are polynomials in the same operator become one.
        by_base: dict[int, tuple[Operator, np.ndarray]] = {}
        for term in (t for x in (self, other) for t in (x.terms if isinstance(x, Sum) else [x])):
            base, coefficients = _as_polynomial(term)
            earlier = by_base.get(id(base), (base, np.zeros(1)))[1]
            by_base[id(base)] = base, np.polynomial.polynomial.polyadd(earlier, coefficients)
        terms = [Polynomial(*each) for each in by_base.values()]
        return Sum(terms) if len(terms) > 1 else terms[0]

    __radd__ = __add__

    def __sub__(self, other: Any) -> "Operator":
        return self + -as_operator(other)

    def __rsub__(self, other: Any) -> "Operator":
        return -self + other

    def __neg__(self) -> "Operator":
        return self * -1

    def __mul__(self, factor: Any) -> "Operator":
        if not isinstance(factor, Real):
            raise InputError(f"`*` takes a number, and `@` a matrix; got {type(factor).__name__}")
        base, coefficients = _as_polynomial(self)
        return Polynomial(base, float(factor) * coefficients)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Operator":
        return self * (1 / divisor)

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, tf.linalg.LinearOperator):
            x = tf.cast(other if tf.is_tensor(other) else np.asarray(other), self.dtype)
            return self.matvec(x) if x.shape.rank == 1 else self.matmul(x)
        other = as_operator(other)
        check_fit("multiply", self, other, self.columns == other.rows)
        (base, left), (other_base, right) = _as_polynomial(self), _as_polynomial(other)
        if base is other_base and _safe_to_expand(left, right):
            return Polynomial(base, np.convolve(left, right))
        return Product(self, other)

    def __rmatmul__(self, other: Any) -> tf.Tensor:
        return tf.transpose(self.T @ tf.transpose(other))

    def __pow__(self, power: int) -> "Operator":
        check_fit("multiply", self, self, self.is_square)
        result: Operator = Polynomial(_as_polynomial(self)[0], np.ones(1))
        for _ in range(checks.count("power", power, 0)):
            result = self @ result
        return result

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.rows} × {self.columns}, {self.dtype.name}>"


class Polynomial(Operator):
    """`Σ coefficients[k] · base^k`. A multiple of a base that is not square is one too."""

    def __init__(self, base: Operator, coefficients: np.ndarray) -> None:
        super().__init__(base.rows, base.columns, base.dtype)
        self.base, self.coefficients = base, coefficients

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        terms = []
        for power, coefficient in enumerate(self.coefficients.tolist()):
            x = self.base.apply(x, memo) if power else x
            if coefficient:
                terms.append(x if coefficient == 1 else coefficient * x)
        if not terms:
            return tf.zeros((self.rows, tf.shape(x)[1]), self.dtype)
        return tf.add_n(terms) if len(terms) > 1 else terms[0]

    def transpose(self) -> Operator:
        return Polynomial(self.base.T, self.coefficients)


class Sum(Operator):
    def __init__(self, terms: Sequence[Operator]) -> None:
        super().__init__(terms[0].rows, terms[0].columns, terms[0].dtype)
        self.terms = tuple(terms)

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        return tf.add_n([term.apply(x, memo) for term in self.terms])

    def transpose(self) -> Operator:
        return Sum([term.T for term in self.terms])


class Product(Operator):
    def __init__(self, left: Operator, right: Operator) -> None:
        super().__init__(left.rows, right.columns, left.dtype)
        self.left, self.right = left, right

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        return self.left.apply(self.right.apply(x, memo), memo)

    def transpose(self) -> Operator:
        return Product(self.right.T, self.left.T)


class Foreign(Operator):
    """Any other `LinearOperator`."""

    def __init__(self, inner: tf.linalg.LinearOperator, adjoint: bool = False) -> None:
        if inner.shape.rank != 2 or not inner.shape.is_fully_defined():
            raise InputError(f"expected one matrix of known shape, got shape {inner.shape}")
        rows, columns = inner.shape[:: -1 if adjoint else 1]
        super().__init__(rows, columns, inner.dtype)
        self.inner, self.is_adjoint = inner, adjoint

    def multiply(self, x: tf.Tensor, memo: Memo) -> tf.Tensor:
        return self.inner.matmul(x, adjoint=self.is_adjoint)

    def transpose(self) -> Operator:
        return Foreign(self.inner, not self.is_adjoint)


def as_operator(operator: Any) -> Operator:
    """Gives any `LinearOperator` the arithmetic of `Operator`."""
    if not isinstance(operator, tf.linalg.LinearOperator):
        raise InputError(
            f"expected a LinearOperator, got {type(operator).__name__}: see tfgrl.linalg.sparse, "
            "dense, diagonal and ones"
        )
    return operator if isinstance(operator, Operator) else Foreign(operator)


def check_fit(verb: str, first: Operator, second: Operator, shapes_fit: bool) -> None:
    if not shapes_fit or first.dtype != second.dtype:
        raise InputError(f"cannot {verb} {first!r} and {second!r}")


def _as_polynomial(operator: Operator) -> tuple[Operator, np.ndarray]:
    if isinstance(operator, Polynomial):
        return operator.base, operator.coefficients
    return operator, np.array([0.0, 1.0])


def _safe_to_expand(left: np.ndarray, right: np.ndarray) -> bool:
    """Expanded, a high power such as (I − T)^20 would lose all digits to cancellation."""
    monomial = min(np.count_nonzero(left), np.count_nonzero(right)) <= 1
    return bool(monomial or len(left) + len(right) <= 6 or min(left.min(), right.min()) >= 0)
