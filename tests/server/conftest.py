import pytest

from tests.fake_github import FakeGitHub
from tests.server.postgres import running_postgres
from tests.server.process import Server


@pytest.fixture
async def github(tmp_path, request):
    async with FakeGitHub(tmp_path, enterprise=getattr(request, "param", "") == "enterprise") as fake:
        yield fake


@pytest.fixture
async def new_server(github, tmp_path):
    """Makes servers that share a working directory. A failing test shows their output."""
    servers = []

    def make(role="serve", **variables):
        servers.append(Server(github, tmp_path, role, **variables))
        return servers[-1]

    yield make
    for server in servers:
        await server.kill()
        print(server.output)


@pytest.fixture
async def server(new_server):
    return await new_server().start()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as running:
        yield running
