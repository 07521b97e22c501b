"""Updates against a real kube-apiserver. TRIALS sets their number, FIRST_SEED moves them, and `-s` shows the counts."""

import random
from collections import Counter

from rules.lib.apiserver.updates.kinds import KINDS as MODELLED
from rules.lib.openapi.wording import ELIDED
from tests.harness import review
from tests.rules.crd.generate import trial_seeds
from tests.rules.lib.apiserver.updates.choices import KINDS, random_pair
from tests.rules.manifests import configured, text

RULES = ("upgrade/immutable-field", "rbac/role-ref-changed")
# Kinds with many fields come up more often.
DRAWN = [*KINDS, *["Job", "Pod"] * 6, *["StatefulSet", "Service", "PersistentVolumeClaim", "Secret"] * 2]
QUIET = configured(render=False, rules={"security": "off", "reference": "off"})


def test_every_modelled_kind_is_tried():
    assert KINDS.keys() >= MODELLED


def bind(apiserver, claim):
    """As the controller does that the test's cluster lacks."""
    live = apiserver.get(claim).body
    live["spec"]["volumeName"] = "volume"
    live = apiserver.replace(live).body
    live["status"] = {"phase": "Bound", "capacity": live["spec"]["resources"]["requests"]}
    assert apiserver.replace(live, subresource="status").ok


def answer(apiserver, old, new):
    """To the update. None unless each side can be created."""
    if not (apiserver.apply(new, dry_run=True).ok and apiserver.apply(old).ok):
        return None
    if old["kind"] == "PersistentVolumeClaim":
        bind(apiserver, old)
    response = apiserver.apply(new, dry_run=True)
    apiserver.delete(old)
    return response


def is_quoted_right(finding, response):
    return all(part.strip() in response.message for part in finding.error.split(ELIDED))


def test_refused_updates_are_errors_in_the_servers_words_and_accepted_ones_are_not(apiserver):
    namespace, counts, wrong, missed = apiserver.namespace(), Counter(), [], []
    for seed in trial_seeds(len(DRAWN) * 4):
        kind = DRAWN[seed % len(DRAWN)]
        old, new = random_pair(random.Random(seed), kind)
        name = f"10.{100 + (seed >> 16) % 100}.{seed >> 8 & 255}.{seed & 255}" if kind == "IPAddress" else f"u{seed}"
        for side in old, new:
            side["metadata"] |= {"name": name, **({"namespace": namespace} if KINDS[kind].is_namespaced else {})}
        if not (response := answer(apiserver, old, new)):
            counts["not created"] += 1
            continue
        report = review({**QUIET, "deploy/a.yaml": text(new)}, {**QUIET, "deploy/a.yaml": text(old)})
        found = [it for it in report.findings if it.rule in RULES]
        errors = [it for it in found if it.severity == "error"]
        counts["accepted" if response.ok else "refused"] += 1
        told = f"seed {seed}, {kind}: {[it.message for it in found]}; the server: {response.message[:300]}"
        if errors and not any(is_quoted_right(it, response) for it in errors):
            wrong.append(told)
        elif not response.ok and not errors:
            counts["told as less than an error" if found else "missed"] += 1
            missed += [] if found else [told]
    print(f"\n{dict(counts)}, {len(wrong)} wrong", *missed[:40], sep="\n")
    assert not wrong, "\n".join(wrong[:40])
    assert counts["missed"] + counts["told as less than an error"] <= counts["refused"] * 0.05
    assert min(counts["accepted"], counts["refused"]) > counts.total() / 5
