"""The table and the migrations against a real kube-apiserver. TRIALS sets the number of objects; `-s` shows counts."""

import os
import random
from collections import Counter

import pytest

from rules.lib.apiserver.builtin.catalogue import kind_of, newest_run
from rules.lib.lifecycle.table import old_apis
from tests.apiserver import running_apiserver
from tests.harness import fixed, patch_of
from tests.rules.api.random_objects import MAKERS, random_object
from tests.rules.manifests import configured, found, load, manifest, text


def _is_newer(key):
    """Than the server."""
    return (kind := kind_of(*key)) and kind.since > newest_run()[1]


BUILT_IN = {key: api for key, api in old_apis().items() if api.built_in and not _is_newer(key)}
PATH = "deploy/app.yaml"


@pytest.fixture(scope="module")
def with_all_apis():
    """By default no beta is served, so a refusal would prove nothing."""
    gates = "--feature-gates=AllAlpha=true,AllBeta=true"
    with running_apiserver("--runtime-config=api/beta=true,api/alpha=true", gates) as server:
        yield server


def kinds_in(server, api_version):
    root = "apis" if "/" in api_version else "api"
    return {entry["kind"] for entry in server.request("GET", f"/{root}/{api_version}").body.get("resources", [])}


def test_the_server_serves_exactly_what_is_not_removed(with_all_apis):
    served = {(version, kind) for version, kind in BUILT_IN if kind in kinds_in(with_all_apis, version)}

    assert served == {key for key, api in BUILT_IN.items() if not api.is_removed(newest_run())}
    print(f"{len(BUILT_IN) - len(served)} removed versions are not served, {len(served)} others are")


def test_the_server_serves_every_successor(with_all_apis):
    for (_, kind), api in BUILT_IN.items():
        assert not api.use or _is_newer((api.use, kind)) or kind in kinds_in(with_all_apis, api.use), (api.use, kind)


def test_the_error_is_kubectls(with_all_apis):
    old = text(manifest("batch/v1beta1", "CronJob"))
    [finding] = found("api/", {PATH: old})

    assert finding.error in with_all_apis.kubectl("apply", "-f", "-", stdin=old).stderr


def test_the_warning_is_the_servers(with_all_apis):
    old = manifest("storage.k8s.io/v1beta1", "VolumeAttributesClass", driverName="a.example.com", parameters={"a": "b"})
    endpoints = manifest("v1", "Endpoints")

    for each in old, endpoints:
        [finding] = found("api/", {PATH: text(each)})
        [warning] = with_all_apis.create(each, dry_run=True).warnings
        assert f"Warning: {warning}".startswith(finding.error)


def test_the_server_accepts_what_the_fixes_produce(with_all_apis):
    candidates = [key for key, api in BUILT_IN.items() if api.migration and key[1] in MAKERS]
    # Kinds whose fields change get most of the trials.
    reshaped = [key for key in candidates if BUILT_IN[key].migration != "version-only"]
    tally = Counter()
    for seed in range(int(os.environ.get("TRIALS", "200"))):
        rng = random.Random(seed)
        old = random_object(rng, *(candidates[seed] if seed < len(candidates) else rng.choice(reshaped)))
        head = {PATH: text(old), **configured(rules={"security": "off"})}
        [finding] = found("api/", head)
        if patch_of(finding):
            response = with_all_apis.create(load(fixed(head, finding)[PATH]), dry_run=True, strict=True)
            assert response.ok, f"seed {seed}: {response.message}"
        tally["accepted" if patch_of(finding) else f"no fix for {old['kind']}"] += 1

    print(dict(tally))
    undecidable = ("WebhookConfiguration", "PodDisruptionBudget", "PriorityLevelConfiguration")
    assert all(outcome == "accepted" or outcome.endswith(undecidable) for outcome in tally)
    assert tally["accepted"] > 0.8 * tally.total()
