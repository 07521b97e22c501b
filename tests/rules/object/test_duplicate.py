import pytest

from tests.rules.upgrade.builders import chart, config_map, crd, hook, service, told


def test_the_touched_one_of_two_namesakes():
    head = chart(service()) | {"chart/templates/a.yaml": chart(service())["chart/templates/all.yaml"]}

    [finding] = told(head, chart(service()), "object/")

    assert (finding.rule, finding.severity) == ("object/duplicate", "error")
    assert finding.location.path == "chart/templates/a.yaml"


@pytest.mark.parametrize(
    "objects",
    [
        [service(), config_map("web")],
        [service(namespace="a"), service(namespace="b")],
        [config_map(), hook(config_map(), "pre-install")],
        [config_map("a-{{ randAlpha 5 | lower }}")] * 2,
    ],
)
def test_namesakes_that_are_no_duplicates(objects):
    assert told(chart(*objects), family="object/") == []


def test_an_old_duplicate_is_no_news():
    assert told(chart(service(), service(), config_map()), chart(service(), service()), "object/") == []


def test_a_crd_that_is_twice_in_the_folder_that_helm_skips():
    assert told(chart(service(), crds=[crd("a.example.com")] * 2), family="object/") == []
