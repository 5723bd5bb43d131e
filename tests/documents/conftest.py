import random

import pytest

from benchmarks import paperwork


@pytest.fixture(scope="session")
def invoice():
    return paperwork.invoice(random.Random(3), size=12)
