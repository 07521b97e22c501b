import pytest

from tests.rules.manifests import account, binding, role, subject
from tests.rules.upgrade.builders import KEEP, chart, config_map, hook, job, kustomization, marked, severities

JOB, ACCOUNT, OTHER = job(serviceAccountName="operator"), account(), config_map()


@pytest.mark.parametrize(
    ("event", "needed", "is_new", "is_lacking"),
    [
        ("pre-install", ACCOUNT, False, True),
        ("post-install", ACCOUNT, True, False),
        ("pre-upgrade", ACCOUNT, False, False),
        ("pre-upgrade", ACCOUNT, True, True),
        ("pre-delete", ACCOUNT, True, False),
        ("post-delete", ACCOUNT, False, True),
        ("post-delete", marked(ACCOUNT, KEEP), False, False),
        ("test", ACCOUNT, True, False),
        ("post-install", hook(ACCOUNT, "pre-install"), True, False),
        ("post-install", hook(ACCOUNT, "pre-install", "hook-succeeded"), True, True),
        ("pre-upgrade", hook(ACCOUNT, "pre-install"), False, False),
        ("pre-upgrade", hook(ACCOUNT, "pre-install"), True, True),
    ],
)
def test_helm(event, needed, is_new, is_lacking):
    old = chart(OTHER) if is_new else chart(OTHER, needed)

    assert severities(chart(OTHER, needed, hook(JOB, event)), old) == ["error"] * is_lacking


def test_argo_cd_lacks_only_what_is_new():
    new = kustomization(OTHER, ACCOUNT, marked(JOB, {"argocd.argoproj.io/hook": "PreSync"}))

    assert severities(new, kustomization(OTHER)) == ["error"]
    assert severities(new, kustomization(OTHER, ACCOUNT)) == []


@pytest.mark.parametrize(("weight", "expected"), [("-1", []), ("1", ["warning"])])
def test_an_account_whose_role_comes_later(weight, expected):
    early = (hook(it, "pre-install", weight="-1") for it in (ACCOUNT, binding("manager", subject(namespace=None))))

    assert severities(chart(*early, hook(role(), "pre-install", weight=weight), hook(JOB, "pre-install"))) == expected


def test_a_missing_dependency_does_not_change_the_order():
    files = chart(ACCOUNT, hook(JOB, "pre-install"))
    files["chart/Chart.yaml"] += "dependencies: [{name: db, version: 1.0.0, repository: 'https://example.com'}]\n"

    assert severities(files) == ["error"]
