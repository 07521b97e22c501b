"""Accounts, kinds and CRDs that do not agree with the CSV."""

import json

import pytest

from tests.harness import fixed, tier_of
from tests.rules.manifests import CSV_PATH, GROUP, account, bundle, crd, csv, found, load, manifest, owned, text


def rules(head, base=None):
    return [finding.rule.removeprefix("bundle/") for finding in found("bundle/", head, base)]


def test_the_account_of_a_deployment_may_not_be_shipped_too():
    [finding] = found("bundle/", bundle(account=account(imagePullSecrets=[{"name": "registry"}])))

    assert (finding.rule, finding.fix) == ("bundle/duplicate-service-account", ())
    assert "Move its `imagePullSecrets`" in finding.advice


def test_an_account_that_only_has_permissions_may_be_shipped():
    assert rules(bundle(csv(accounts=["operator", "worker"]), worker=account("worker"))) == []


def test_a_shipped_account_is_a_duplicate_and_not_unknown():
    assert rules(bundle(csv(runs_as="worker"), worker=account("worker"))) == ["duplicate-service-account"]


@pytest.mark.parametrize("runs_as", [None, "default"])
def test_the_default_account_is_known(runs_as):
    assert rules(bundle(csv(runs_as=runs_as))) == []


def test_an_unknown_account_is_replaced_only_by_the_one_candidate():
    head = bundle(csv(runs_as="manager"))
    [finding] = found("bundle/", head)
    [undecided] = found("bundle/", bundle(csv(runs_as="manager", accounts=["a", "b"])))

    assert fixed(head, finding) == bundle()
    assert (undecided.rule, undecided.fix) == ("bundle/unknown-service-account", ())


@pytest.mark.parametrize(
    ("api_version", "kind", "severities"),
    [
        ("v1", "Namespace", ["error"]),
        ("cert-manager.io/v1", "Issuer", ["error"]),
        ("monitoring.coreos.com/v1", "PodMonitor", ["warning"]),
        ("console.openshift.io/v1", "ConsolePlugin", []),
        ("networking.k8s.io/v1", "NetworkPolicy", []),
    ],
)
def test_only_some_kinds_are_supported(api_version, kind, severities):
    assert [finding.severity for finding in found("bundle/", bundle(extra=manifest(api_version, kind)))] == severities


def test_an_unsupported_kind_is_not_also_blamed_for_its_namespace():
    assert rules(bundle(job=manifest("batch/v1", "Job", "migrate", "cache"))) == ["unsupported-kind"]


def test_one_entry_covers_all_versions_of_a_crd():
    assert rules(bundle(csv(owns=[owned()]), caches=crd(versions=("v1", "v2")))) == []


def test_a_crd_without_an_entry_gets_one_for_its_stored_version():
    head = bundle(caches=crd(versions=("v1", "v2")))
    [finding] = found("bundle/", head, bundle())

    assert finding.location.path == "bundle/manifests/caches.yaml"
    assert load(fixed(head, finding)[CSV_PATH]) == csv(owns=[owned(version="v2")])


@pytest.mark.parametrize("entry", [owned(version="v2"), {**owned(), "kind": "Store"}])
def test_a_wrong_entry_is_one_finding_with_a_fix(entry):
    annotations = {"alm-examples": json.dumps([manifest(f"{GROUP}/v1", "Cache")])}
    head = bundle(csv(owns=[entry], annotations=annotations), caches=crd())
    [finding] = found("bundle/", head)

    assert load(fixed(head, finding)[CSV_PATH]) == csv(owns=[owned()], annotations=annotations)


def test_an_owned_crd_must_be_there_and_a_required_one_need_not():
    base = bundle(csv(owns=[owned()]), caches=crd())

    assert rules(bundle(csv(owns=[owned()])), base) == ["owned-crd-mismatch"]
    assert rules(bundle(csv(customresourcedefinitions={"required": [owned()]}))) == []


def test_a_crd_that_does_not_parse_is_not_called_missing():
    base = bundle(csv(owns=[owned()]), caches=crd())

    assert rules({**base, "bundle/manifests/caches.yaml": text(crd()) + "\ta: b\n"}, base) == []


def test_a_stub_csv_and_a_package_of_many_versions_are_not_bundles():
    stub = {"manifests/cache.clusterserviceversion.yaml": text(csv(install={"strategy": ""}, owns=[owned()]))}
    package = {f"manifests/cache.v{n}.clusterserviceversion.yaml": text(csv(name=f"cache.v{n}.0.0")) for n in (1, 2)}

    assert rules(stub) == []
    assert rules({**package, "manifests/cache.package.yaml": "packageName: cache\n"}) == []


def test_a_list_is_not_unpacked():
    items = {"apiVersion": "v1", "kind": "List", "items": [manifest("v1", "ConfigMap", "settings")]}

    assert rules(bundle(items=items)) == ["unsupported-kind"]


def test_the_older_spelling_names_an_account_too():
    head = bundle(csv(runs_as="worker"))
    head[CSV_PATH] = head[CSV_PATH].replace("serviceAccountName: worker", "serviceAccount: worker")

    assert rules(head) == ["unknown-service-account"]


@pytest.mark.parametrize(
    ("old", "tier"),
    [
        (csv(), "safe"),
        (csv(runs_as="manager", accounts=["manager"]), "safe"),
        (csv(runs_as="manager", accounts=["manager", "operator"]), "unsafe"),
    ],
)
def test_another_account_is_safe_only_if_it_is_the_one_that_ran(old, tier):
    assert [*map(tier_of, found("bundle/", bundle(csv(runs_as="manager")), bundle(old)))] == [tier]


def test_an_owned_entry_safely_follows_its_crd_but_may_be_ahead_of_it():
    base = bundle(csv(owns=[owned()]), caches=crd())
    left_behind = bundle(csv(owns=[owned()]), caches=crd(versions=["v2"]))
    ahead = bundle(csv(owns=[owned(version="v2")]), caches=crd())

    assert [tier_of(it) for head in (left_behind, ahead) for it in found("bundle/", head, base)] == ["safe", "unsafe"]


def test_a_crd_that_the_csv_requires_is_not_made_its_own():
    head = bundle(csv(customresourcedefinitions={"required": [owned()]}), caches=crd())

    assert [*map(tier_of, found("bundle/", head))] == [None]
