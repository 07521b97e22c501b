"""Verdicts on random changes, held against a real kube-apiserver. TRIALS sets their number; `-s` shows the counts."""

import json
import random
import re
from collections import Counter
from functools import partial
from itertools import islice

import pytest

from rules.crd.compare.comparison import breaks_between
from rules.lib.apiserver.admission import create
from tests.apiserver import unique_group
from tests.rules.crd.generate import as_definition, crd_for, random_resource, trial_seeds
from tests.rules.lib.crd_diff.mutate import random_change

BATCH = 100
RESOURCES_SENT = 6


def is_kept(sent, stored):
    if isinstance(sent, dict) and isinstance(stored, dict):
        return all(key in stored and is_kept(value, stored[key]) for key, value in sent.items())
    if isinstance(sent, list) and isinstance(stored, list):
        return len(sent) == len(stored) and all(map(is_kept, sent, stored))
    return sent == stored


def content(resource):
    return {key: value for key, value in resource.items() if key not in ("apiVersion", "kind", "metadata")}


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


def install_together(server, changes):
    """One CRD with the old schemas and one with the new, each under a field of its own: far less work for the server.

    The model does not estimate the cost of rules, so the changes whose rules the server finds too costly are dropped.
    """
    while True:
        crds = []
        for side in 0, 1:
            schemas = {f"t{seed}": as_definition(pair[side]).storage.schema for seed, pair in changes.items()}
            crds.append(crd_for({"type": "object", "properties": schemas}, unique_group()))
        refusals = " ".join(server.create(crd, dry_run=True).message for crd in crds)
        if not refusals.strip():
            server.install(*crds)
            return crds
        for seed in set(re.findall(r"properties\[t(\d+)\]", refusals)) or [pytest.fail(refusals)]:
            del changes[int(seed)]


def stored_whole(server, crd, field, resource):
    """What the server stores, or None if it refuses or prunes the resource."""
    heading = {"apiVersion": f"{crd['spec']['group']}/v1", "kind": "Widget", "metadata": {"name": "example"}}
    response = server.create(heading | {field: content(resource)}, dry_run=True)
    assert response.status in (201, 400, 422), response.message
    return response.body[field] if response.ok and is_kept(content(resource), response.body[field]) else None


def faults_in(rng, crds, write_old, write_new, counts):
    breaks = judged(*crds)
    counts["breaking" if breaks else "harmless"] += 1
    for found in breaks:
        witness, is_undecided = found.finding.witness, "neither proved" in found.finding.message
        counts["witnesses" if witness else "undecided" if is_undecided else "in words"] += 1
        if witness:
            was, now = write_old(witness.resource), write_new(witness.resource)
            if was is None or (json.dumps(now) == json.dumps(was) if "default" in found.rule else now is not None):
                yield f"{found.finding.message} {json.dumps(witness.resource)} gives {was}, then {now}"
    for resource in () if breaks else islice(valid_resources(rng, crds[0]), RESOURCES_SENT):
        if write_old(resource) is not None:
            counts["resources"] += 1
            if write_new(resource) is None:
                yield f"called harmless, but breaks {json.dumps(resource)}"


def test_witnesses_hold_and_harmless_changes_break_nothing_on_the_server(apiserver):
    counts, faults = Counter(), []
    seeds = trial_seeds(60)
    for start in range(0, len(seeds), BATCH):
        generators = {seed: random.Random(seed) for seed in seeds[start : start + BATCH]}
        changes = {seed: random_change(rng) for seed, rng in generators.items()}
        installed = install_together(apiserver, changes)
        for seed, crds in changes.items():
            writers = [partial(stored_whole, apiserver, crd, f"t{seed}") for crd in installed]
            faults += [f"seed {seed}: {fault}" for fault in faults_in(generators[seed], crds, *writers, counts)]
        for crd in installed:
            apiserver.delete(crd)
        print(f"\n{dict(counts)}, {len(faults)} faults", *faults[-5:], sep="\n", flush=True)
    assert not faults, "\n".join(faults[:40])
    assert min(counts["witnesses"], counts["harmless"], counts["resources"]) > len(seeds) / 6
    assert counts["undecided"] <= counts["witnesses"] / 5


def test_harmless_changes_break_nothing_in_the_model():
    """Without the server, many more resources can be tried."""
    tried = 0
    for seed in trial_seeds(100):
        rng = random.Random(10_000 + seed)
        old, new = random_change(rng)
        for resource in () if judged(old, new) else valid_resources(rng, old):
            now = create(as_definition(new), resource, keep_status=True)
            assert not now.errors, f"seed {seed}: {resource}"
            assert is_kept(resource, now.stored), f"seed {seed}: {resource}"
            tried += 1
    assert tried > 500
