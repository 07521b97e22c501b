import pytest

from bot.trees.releases import latest_release


@pytest.mark.parametrize(
    ("tags", "latest"),
    [
        (["v1.9.0", "v1.10.0", "v1.2.0"], "v1.10.0"),
        (["v1.0.0", "v1.1.0-rc.1", "v1.1.0-alpha", "v2.0.0-beta-2", "nightly"], "v1.0.0"),
        (["0.3.0", "chart-4.0.0", "api/v2.0.0"], "0.3.0"),
        (["operator-1.2.0", "operator-1.11.0"], "operator-1.11.0"),
        (["v0.4.0", "20240101", "build-77"], "v0.4.0"),
        (["latest"], None),
    ],
)
def test_latest_release(tags, latest):
    assert latest_release(tags) == latest
