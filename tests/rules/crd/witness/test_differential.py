"""Verdicts on random changes, held against a real kube-apiserver. TRIALS sets their number; `-s` shows the counts."""

import json
import random
from collections import Counter
from itertools import islice

from rules.crd.compare.breaks import breaks_between
from rules.crd.model.admission import create
from tests.apiserver import unique_group
from tests.rules.crd.generate import as_definition, random_resource, trials
from tests.rules.crd.witness.mutate import random_change

BATCH = 40
RESOURCES_SENT = 6


def is_kept(sent, stored):
    if isinstance(sent, dict) and isinstance(stored, dict):
        return all(key in stored and is_kept(value, stored[key]) for key, value in sent.items())
    if isinstance(sent, list) and isinstance(stored, list):
        return len(sent) == len(stored) and all(map(is_kept, sent, stored))
    return sent == stored


def content(resource):
    return {key: value for key, value in resource.items() if key not in ("apiVersion", "metadata")}


def judged(old, new):
    return list(breaks_between(as_definition(old), as_definition(new), lambda definition: False))


def valid_resources(rng, crd):
    """Those among 60 random ones that the model takes the CRD to store whole."""
    # By a quirk, a string with a format also takes a list. No client relies on that.
    unformatted = json.loads(json.dumps(crd), object_hook=lambda node: {k: node[k] for k in node if k != "format"})
    for index in range(60):
        resource = random_resource(rng, crd, noise=0.03 * (index % 3))
        outcome = create(as_definition(crd), resource, keep_status=True)
        if outcome.intact and is_kept(resource, outcome.stored):
            if create(as_definition(unformatted), resource, keep_status=True, cel=False).errors:
                continue
            yield resource


def in_own_group(crd):
    group = unique_group()
    return {**crd, "metadata": {"name": f"widgets.{group}"}, "spec": {**crd["spec"], "group": group}}


def stored_whole(server, crd, resource):
    """What the server stores, or None if it refuses or prunes the resource."""
    resource = {**resource, "apiVersion": f"{crd['spec']['group']}/v1"}
    writes_status = "status" in resource and "subresources" in crd["spec"]["versions"][0]
    response = server.create(resource, dry_run=not writes_status)
    if writes_status and response.ok:
        response = server.replace(resource, subresource="status")
        server.delete(resource)
    assert response.status in (200, 201, 400, 422), response.message
    return content(response.body) if response.ok and is_kept(content(resource), response.body) else None


def faults_in(server, rng, crds, installed, counts):
    breaks = judged(*crds)
    counts["breaking" if breaks else "harmless"] += 1
    for found in breaks:
        witness, is_undecided = found.finding.witness, "neither proved" in found.finding.message
        counts["witnesses" if witness else "undecided" if is_undecided else "in words"] += 1
        if witness:
            was, now = (stored_whole(server, crd, witness.resource) for crd in installed)
            if was is None or (now == was if found.rule == "crd/default-changed" else now is not None):
                yield f"{found.finding.message} {json.dumps(witness.resource)} gives {was}, then {now}"
    for resource in () if breaks else islice(valid_resources(rng, crds[0]), RESOURCES_SENT):
        if stored_whole(server, installed[0], resource):
            counts["resources"] += 1
            if not stored_whole(server, installed[1], resource):
                yield f"called harmless, but breaks {json.dumps(resource)}"


def test_witnesses_hold_and_harmless_changes_break_nothing_on_the_server(apiserver):
    counts, faults = Counter(), []
    seeds = range(trials(30))
    for start in seeds[::BATCH]:
        generators = {seed: random.Random(seed) for seed in seeds[start : start + BATCH]}
        changes = {seed: random_change(rng) for seed, rng in generators.items()}
        copies = {seed: [in_own_group(crd) for crd in crds] for seed, crds in changes.items()}
        # The model does not estimate the cost of rules, so the server refuses a few of the CRDs.
        copies = {
            seed: crds for seed, crds in copies.items() if all(apiserver.create(c, dry_run=True).ok for c in crds)
        }
        apiserver.install(*(crd for crds in copies.values() for crd in crds))
        for seed, installed in copies.items():
            found = faults_in(apiserver, generators[seed], changes[seed], installed, counts)
            faults += [f"seed {seed}: {fault}" for fault in found]
            for crd in installed:
                apiserver.delete(crd)
    print(f"\n{dict(counts)}, {len(faults)} faults")
    assert not faults, "\n".join(faults[:40])
    assert min(counts["witnesses"], counts["harmless"], counts["resources"]) > len(seeds) / 6
    assert counts["undecided"] <= counts["witnesses"] / 5


def test_harmless_changes_break_nothing_in_the_model():
    """Without the server, many more resources can be tried."""
    tried = 0
    for seed in range(10_000, 10_000 + trials(100)):
        rng = random.Random(seed)
        old, new = random_change(rng)
        for resource in () if judged(old, new) else valid_resources(rng, old):
            now = create(as_definition(new), resource, keep_status=True)
            assert not now.errors, f"seed {seed}: {resource}"
            assert is_kept(resource, now.stored), f"seed {seed}: {resource}"
            tried += 1
    assert tried > 500
