import pytest

from bot.errors import UserError
from bot.server import credentials
from bot.server.credentials import Credentials
from bot.server.settings import read_settings

COMPLETE = {"APP_ID": "7", "PRIVATE_KEY": "key", "WEBHOOK_SECRET": "hush"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_defaults_also_for_empty_variables():
    settings = read_settings({"PORT": "", "DATABASE_URL": "", "APP_ID": ""})
    assert (settings.host, settings.port, settings.credentials) == ("127.0.0.1", 3000, None)
    assert settings.uses_sqlite
    assert settings.api_url == "https://api.github.com"


def test_a_given_port_is_opened_to_the_network_unless_a_host_is_given():
    assert read_settings({"PORT": "8080"}).host == "0.0.0.0"
    assert read_settings({"PORT": "8080", "HOST": "::1"}).host == "::1"


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com/", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.example.com:8443/api/v3/", "https://api.example.com:8443"),
    ],
)
def test_the_web_host_follows_from_the_api(api, web):
    assert read_settings({"GITHUB_API_URL": api}).web_url == web


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "http"),
        ("PORT", "70000"),
        ("GITHUB_API_URL", "github.example.com"),
        ("GITHUB_API_URL", "https://[oops"),
        ("DATABASE_URL", "mysql://user:hush@host/name"),
        ("LOG_LEVEL", "loud"),
        ("TAKEOVER_SECONDS", "nan"),
        ("REVIEW_MEMORY_MIB", "1"),
        ("WEBHOOK_SECRET", ""),
        ("APP_ID", " "),
        ("PRIVATE_KEY", ""),
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(UserError, match=name) as raised:
        read_settings(COMPLETE | {name: value})
    assert "hush" not in str(raised.value)


def test_the_key_may_be_in_a_file(tmp_path):
    variables = COMPLETE | {"PRIVATE_KEY": "", "PRIVATE_KEY_PATH": "app.pem"}
    with pytest.raises(UserError, match="cannot read the file at PRIVATE_KEY_PATH"):
        read_settings(variables)
    (tmp_path / "app.pem").write_text("from a file")
    assert read_settings(variables).credentials.private_key == "from a file"


def test_saved_credentials_count_only_where_the_environment_has_none():
    credentials.save(Credentials("9", "saved key", "saved=secret"), "https://example.com/api/v3")
    saved = read_settings({})
    assert (saved.credentials.app_id, saved.credentials.webhook_secret) == ("9", "saved=secret")
    assert saved.api_url == "https://example.com/api/v3"
    assert "saved" not in repr(saved)
    assert read_settings(COMPLETE).credentials == Credentials("7", "key", "hush")
    with pytest.raises(UserError, match="incomplete"):
        read_settings({"APP_ID": "7"})
