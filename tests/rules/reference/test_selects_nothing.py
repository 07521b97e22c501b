import pytest

from tests.rules.manifests import manifest
from tests.rules.upgrade.builders import chart, config_map, deployment, kustomization, plain, service, severities, told

FRONT = {"app": "web", "tier": "front"}
PODS, EDGE = deployment(labels=FRONT), deployment(labels=FRONT | {"tier": "edge"})
BUDGET = manifest("policy/v1", "PodDisruptionBudget", spec={"selector": {"matchLabels": FRONT}})
OPERATED = manifest("db.example.com/v1", "Cluster", "db")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([service(selector=FRONT), PODS], [service(selector=FRONT), EDGE], ["error"]),
        ([BUDGET, PODS], [BUDGET, EDGE], ["warning"]),
        ([BUDGET, PODS], [BUDGET], ["warning"]),
        ([BUDGET, PODS], [BUDGET, OPERATED], []),
        ([BUDGET, EDGE], [BUDGET, EDGE, config_map()], []),
        ([service(selector=FRONT), PODS], [service(selector=FRONT | {"role": "leader"}), PODS], []),
        ([service(selector=FRONT), PODS], [service(selector={"cluster": "db"}), PODS, OPERATED], []),
        ([PODS], [PODS, service(selector={"tier": "fornt"})], ["warning"]),
        ([PODS], [PODS, service(selector={"tier": "cache"})], []),
    ],
)
def test_a_chart(old, new, expected):
    assert severities(chart(*new), chart(*old)) == expected


def test_it_is_told_on_the_changed_label():
    head = plain(BUDGET, EDGE)

    [finding] = told(head, plain(BUDGET, PODS))

    assert head[finding.location.path].splitlines()[finding.location.line - 1].strip() == "tier: edge"


def test_pods_of_another_unit():
    others = kustomization(deployment("green", {"app": "green"}), folder="green")
    old, new = (kustomization(PODS, service(selector={"app": it})) | others for it in ("web", "green"))

    assert told(new, old) == []


def test_a_monitor_loses_its_service():
    monitor = manifest("monitoring.coreos.com/v1", "ServiceMonitor", spec={"selector": {"matchLabels": FRONT}})
    labelled = service() | {"metadata": {"name": "web", "labels": FRONT}}

    [finding] = told(plain(monitor, service()), plain(monitor, labelled))

    assert "selects no Service" in finding.message
