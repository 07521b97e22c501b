import pytest

from tests.rules.upgrade.builders import chart, deployment, plain, severities, told

DIGEST = "sha256:" + "7" * 64


@pytest.mark.parametrize(
    "image", ["web:1:2", "web:1.0+k3s1", f"web:{DIGEST}", "ghcr.io/Acme/web:1", "web@1.0", "ghcr.io/acme/web-:1"]
)
def test_a_malformed_name(image):
    assert severities(plain(deployment(image=image))) == ["error"]


@pytest.mark.parametrize(
    "image",
    [
        *("web", "localhost:5000/a/b__c/d-e.f:V1_2", f"Registry.example.com/web:1@{DIGEST}", "[::1]:5000/web"),
        *("acme/IMAGE:1", "${REGISTRY}/web:${TAG}", "<image>", "ko://example.com/cmd/Web", "_", " ", "acme/web:"),
    ],
)
def test_a_sound_name_or_one_that_is_filled_in_later(image):
    assert severities(plain(deployment(image=image))) == []


@pytest.mark.parametrize(("unit", "severity"), [(plain, "error"), (chart, "warning")])
def test_a_part_that_becomes_empty(unit, severity):
    assert severities(unit(deployment(image="web:")), unit(deployment(image="web:1"))) == [severity]


def test_a_version_that_no_tag_can_hold_is_told_on_its_line():
    head, base = (chart(deployment(image="web:{{ .Chart.AppVersion }}"), version=it) for it in ("1.1.0+b7", "1.0.0"))

    assert [it.location[:2] for it in told(head, base)] == [("chart/Chart.yaml", 4)]
