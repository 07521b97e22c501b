import pytest

from tests.programs import require


@pytest.fixture(autouse=True)
def _programs():
    require("helm"), require("kustomize")
