import pytest

from tests.apiserver import running_apiserver


@pytest.fixture(scope="session")
def apiserver():
    with running_apiserver() as server:
        yield server
