import pytest

from tests.programs import require


@pytest.fixture(autouse=True)
def helm():
    return require("helm")
