import collections
import pickle

import numpy as np
import pytest
import scipy.sparse as sp

from tfgrl.data.pickles import load_pickle


@pytest.fixture
def reload(tmp_path):
    def write_and_load(value):
        path = tmp_path / "file.pkl"
        path.write_bytes(value if isinstance(value, bytes) else pickle.dumps(value))
        return load_pickle(path)

    return write_and_load


def test_reads_what_published_datasets_hold(reload):
    lists = collections.defaultdict(list, {0: [np.int64(1)], 1: [0]})
    assert reload(lists) == lists
    np.testing.assert_array_equal(reload(np.eye(3)), np.eye(3))
    np.testing.assert_array_equal(reload(sp.csr_matrix(np.eye(2, 3))).toarray(), np.eye(2, 3))


@pytest.mark.parametrize(
    "name", ["os.system", "builtins.eval", "builtins.getattr", "numpy.load", "collections.deque"]
)
def test_refuses_any_other_global(reload, name):
    with pytest.raises(pickle.UnpicklingError, match=f"refused to load {name}"):
        reload("c{}\n{}\n.".format(*name.split(".")).encode())


def test_refused_call_is_not_made_even_inside_an_array(reload, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with pytest.raises(pickle.UnpicklingError):
        reload(np.array([Touch()]))
    assert not (tmp_path / "touched").exists()


def test_refuses_a_matrix_whose_indices_are_out_of_range(reload):
    matrix = sp.csr_matrix(np.eye(2))
    matrix.indices[1] = 10**6
    with pytest.raises(ValueError, match="indices"):
        reload(matrix)
