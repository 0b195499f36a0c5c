import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("TFGRL_DATA"):
        pytest.skip("needs real graphs: set TFGRL_DATA")
    return Path(os.environ["TFGRL_DATA"]).resolve()
