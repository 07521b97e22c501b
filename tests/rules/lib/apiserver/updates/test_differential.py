"""Updates against a real kube-apiserver. TRIALS sets their number, FIRST_SEED moves them, and `-s` shows the counts."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from ipaddress import ip_address

from bot.config import parse_config
from bot.review import introduced, pipeline
from rules.engine.registry import rules_for
from rules.lib.apiserver.updates.kinds import KINDS as MODELLED
from rules.lib.openapi.wording import ELIDED
from tests.harness import tree
from tests.rules.crd.generate import trial_seeds
from tests.rules.lib.apiserver.updates.choices import KINDS, random_pair
from tests.rules.manifests import text

RULES = ("upgrade/immutable-field", "rbac/role-ref-changed")
# Kinds with many fields come up more often.
DRAWN = [*KINDS, *["Job", "Pod"] * 6, *["StatefulSet", "Service", "PersistentVolumeClaim", "Secret"] * 2]


def test_every_modelled_kind_is_tried():
    assert KINDS.keys() >= MODELLED


def bind(apiserver, claim):
    """As the controller does that the test's cluster lacks."""
    live = apiserver.get(claim).body
    live["spec"]["volumeName"] = "volume"
    live = apiserver.replace(live).body
    live["status"] = {"phase": "Bound", "capacity": live["spec"]["resources"]["requests"]}
    assert apiserver.replace(live, subresource="status").ok


def trial(apiserver, namespaces, seed):
    """Both sides, and the server's answer to the update. That is None unless each side can be created."""
    kind = DRAWN[seed % len(DRAWN)]
    old, new = random_pair(random.Random(seed), kind)
    octets = f"{1 + seed // 120 % 250}.{seed % 120 * 2}"
    for side in old, new:
        side["metadata"]["name"] = f"10.100.{octets}" if kind == "IPAddress" else f"u{seed}"
        if KINDS[kind].is_namespaced:
            side["metadata"]["namespace"] = namespaces[kind == "ResourceQuota"]
        if kind == "Service" and isinstance(offset := side["spec"].get("clusterIP"), int):
            side["spec"]["clusterIP"] = str(ip_address(f"10.0.{octets}") + offset)
    if not (apiserver.apply(new, dry_run=True).ok and apiserver.apply(old).ok):
        return old, new, None
    if kind == "PersistentVolumeClaim":
        bind(apiserver, old)
    response = apiserver.apply(new, dry_run=True)
    if kind == "Service" or not KINDS[kind].is_namespaced:
        apiserver.delete(old)
    return old, new, response


def findings(old, new):
    trees = (tree({"deploy/a.yaml": text(side)}) for side in (old, new))
    return pipeline.review(*trees, parse_config(b""), selects=RULES.__contains__).findings


def is_quoted_right(finding, response):
    return all(part.strip() in response.message for part in finding.error.split(ELIDED))


def test_refused_updates_are_errors_in_the_servers_words_and_accepted_ones_are_not(apiserver, monkeypatch):
    monkeypatch.setattr(introduced, "rules_for", rules_for)  # Running every other rule would take most of the time.
    seeds, counts, wrong, missed = trial_seeds(len(DRAWN) * 4), Counter(), [], []
    run = partial(trial, apiserver, [apiserver.namespace(), apiserver.namespace()])
    with ThreadPoolExecutor(6) as pool:
        trials = dict(zip(seeds, pool.map(run, seeds), strict=True))
    for seed, (old, new, response) in trials.items():
        counts["not created" if not response else "accepted" if response.ok else "refused"] += 1
        if not response:
            continue
        found = findings(old, new)
        errors = [it for it in found if it.severity == "error"]
        told = f"seed {seed}, {old['kind']}: {[it.message for it in found]}; the server: {response.message[:300]}"
        if errors and not any(is_quoted_right(it, response) for it in errors):
            wrong.append(told)
        elif not response.ok and not errors:
            counts["told as less than an error" if found else "missed"] += 1
            missed += [] if found else [told]
    print(f"\n{dict(counts)}, {len(wrong)} wrong", *missed[:40], sep="\n")
    assert not wrong, "\n".join(wrong[:40])
    assert counts["missed"] + counts["told as less than an error"] <= counts["refused"] * 0.05
    assert min(counts["accepted"], counts["refused"]) > len(seeds) / 5
