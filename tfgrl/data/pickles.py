"""Reading published pickles without running code from them."""

import collections
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp


class _SavedCsr:
    """Takes the attributes of a pickled CSR matrix, so that no SciPy method sees them unchecked."""


# NumPy keeps these two functions private and has moved them, so ask it where they are now.
_RECONSTRUCT = np.empty(0).__reduce__()[0]
_SCALAR = np.int64(0).__reduce__()[0]

_ALLOWED: dict[str, Any] = {
    "__builtin__.list": list,
    "builtins.list": list,
    "collections.defaultdict": collections.defaultdict,
    "numpy.dtype": np.dtype,
    "numpy.ndarray": np.ndarray,
    "numpy.core.multiarray._reconstruct": _RECONSTRUCT,
    "numpy._core.multiarray._reconstruct": _RECONSTRUCT,
    "numpy.core.multiarray.scalar": _SCALAR,
    "numpy._core.multiarray.scalar": _SCALAR,
    "scipy.sparse.csr.csr_matrix": _SavedCsr,
    "scipy.sparse._csr.csr_matrix": _SavedCsr,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"refused to load {module}.{name} from a pickle")
        return _ALLOWED[f"{module}.{name}"]


def load_pickle(path: Path) -> Any:
    """A CSR matrix, or plain containers and NumPy arrays. Python 2 pickles work too.

    Raises:
        pickle.UnpicklingError: The file names any other class or function.
    """
    with path.open("rb") as file:
        value = _Unpickler(file, encoding="latin1").load()
    if isinstance(value, _SavedCsr):
        return checked_csr(*(vars(value)[key] for key in ("data", "indices", "indptr", "_shape")))
    return value


def checked_csr(data: Any, indices: Any, indptr: Any, shape: Any) -> sp.csr_array:
    """A CSR matrix from stored arrays. SciPy's kernels crash on indices that are out of range."""
    matrix = sp.csr_array((data, indices, indptr), shape=tuple(shape))
    matrix.check_format(full_check=True)
    return matrix
