import pytest

from tests.rules.upgrade.builders import chart, config_map, hook, service, told


@pytest.mark.parametrize(
    ("events", "unknown"),
    [("pre-install, post-update", ["post-update"]), ("Pre-Install,test", []), ("crd-install", [])],
)
def test_events(events, unknown):
    found = told(chart(service(), hook(config_map(), events)), chart(service()), "chart/")

    assert [it.message.split("`")[1] for it in found] == unknown


def test_an_old_one_is_no_news():
    hooked = hook(config_map(), "post-deploy")

    assert told(chart(service(), hooked), chart(hooked), "chart/") == []
