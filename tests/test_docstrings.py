import doctest
import functools
import importlib
import pkgutil

import numpy as np
import pytest
import tensorflow as tf

import tfgrl

NAMES = {"functools": functools, "np": np, "tf": tf, "tfgrl": tfgrl}
MODULES = [importlib.import_module(m.name) for m in pkgutil.walk_packages(tfgrl.__path__, "tfgrl.")]
EXAMPLES = [
    t for m in MODULES for t in doctest.DocTestFinder().find(m, extraglobs=NAMES) if t.examples
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example(example):
    assert doctest.DocTestRunner().run(example).failed == 0
