import pytest

from tests.programs import require


@pytest.fixture(autouse=True)
def kustomize():
    return require("kustomize")
