import pytest

from bot.github.api.app import App
from bot.github.api.client import Host, new_session
from tests.fake_github import FakeGitHub
from tests.github.installed_app import InstalledApp


@pytest.fixture
async def github(tmp_path, request):
    async with FakeGitHub(tmp_path, **getattr(request, "param", {})) as github:
        yield github


@pytest.fixture
async def app(github):
    async with new_session() as session:
        yield App(
            Host(session, github.api_url, retry_delays=(0, 0, 0), settling_seconds=0), github.app_id, github.private_key
        )


@pytest.fixture
def installed(github, app):
    return InstalledApp(github, app)
