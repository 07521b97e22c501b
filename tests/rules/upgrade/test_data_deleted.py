import pytest

from tests.rules.manifests import manifest, text
from tests.rules.upgrade.builders import (
    KEEP,
    chart,
    claim,
    config_map,
    deployment,
    kustomization,
    marked,
    plain,
    severities,
    stateful_set,
    told,
)

USER = deployment(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
DELETES = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
SPACE = manifest("v1", "Namespace", "shop")
OTHER = config_map()


@pytest.mark.parametrize(
    ("unit", "old", "new", "expected"),
    [
        (chart, [claim()], [claim("files")], ["error"]),
        (chart, [marked(claim(), KEEP)], [claim("files")], ["warning"]),
        (chart, [stateful_set()], [stateful_set("store")], ["warning"]),
        (chart, [stateful_set(**DELETES)], [stateful_set("store", **DELETES)], ["error"]),
        (chart, [stateful_set()], [], ["warning"]),
        (chart, [stateful_set("web")], [deployment()], ["warning"]),
        (chart, [stateful_set(volumeClaimTemplates=[])], [], []),
        (kustomization, [claim(), USER], [deployment()], ["warning"]),
        (kustomization, [claim(), USER], [], ["notice"]),
        (kustomization, [marked(claim(), {"argocd.argoproj.io/sync-options": "Prune=confirm"})], [], []),
        (kustomization, [claim(namespace="a")], [claim(namespace="b")], ["warning"]),
        (kustomization, [claim()], [claim(namespace="b")], []),
        (kustomization, [SPACE, claim(namespace="shop")], [claim(namespace="shop")], ["warning"]),
        (plain, [claim()], [claim("files")], ["warning"]),
        (plain, [claim()], [claim("files", dataSource={"kind": "PersistentVolumeClaim", "name": "data"})], []),
        (plain, [claim()], [], []),
    ],
)
def test_what_leaves_a_unit(unit, old, new, expected):
    assert severities(unit(OTHER, *new), unit(OTHER, *old)) == expected


def test_a_new_default_switches_a_claim_off():
    template = "{{ if .Values.persist }}\n" + text(claim()) + "{{ end }}\n"
    old, new = (chart(OTHER, values=f"persist: {it}\n", templates__claim=template) for it in ("true", "false"))

    [finding] = told(new, old)

    assert "is now switched off. `helm upgrade` deletes it" in finding.message


def test_a_claim_that_moves_to_another_kustomization_stays():
    old = kustomization(claim(), USER) | kustomization(OTHER, folder="storage")
    new = kustomization(USER) | kustomization(OTHER, claim(), folder="storage")

    assert told(new, old) == []


def test_a_prefix_is_told_on_its_line():
    [finding] = told(kustomization(claim(), namePrefix="shop-"), kustomization(claim()))

    assert finding.location[:2] == ("app/kustomization.yaml", 3)


@pytest.mark.parametrize(("name", "is_renamed"), [("wiki-files", True), ("mail-logs", False)])
def test_a_claim_in_another_file_is_a_new_name_only_with_a_sign_of_it(name, is_renamed):
    findings = told({f"deploy/{name}.yaml": text(claim(name))}, {"deploy/wiki.yaml": text(claim("wiki-data"))})

    assert ["is renamed" in it.message for it in findings] == [True] * is_renamed
