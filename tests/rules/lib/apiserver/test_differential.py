"""The model against a real kube-apiserver. TRIALS sets the number of random CRDs; `-s` shows the counts."""

import json
import random
import re
from collections import Counter

from rules.lib.apiserver.legality import faults
from rules.lib.openapi.wording import ELIDED
from tests.apiserver import unique_group
from tests.rules.crd.generate import as_definition, crd_for, random_resource, random_schema, trial_seeds
from tests.rules.lib.apiserver.breakage import tampered
from tests.rules.lib.apiserver.comparison import disagreement, is_among

BATCH = 50
RESOURCES_FOR_A_CRD = 10
ONCE_DIFFERED = (461, 50793, 50917, 51040, 51472, 52449)


def random_crd(rng):
    crd = crd_for(random_schema(rng), unique_group(), subresources={"status": {}} if rng.random() < 0.3 else None)
    if rng.random() < 0.15:
        [written] = crd["spec"]["versions"]
        stored = crd_for(random_schema(rng), "")["spec"]["versions"][0]
        crd["spec"]["versions"] = [written | {"storage": False}, stored | {"name": "v2"}]
    return crd


def test_resources_get_the_servers_verdict_errors_and_stored_form(apiserver):
    verdicts, differences = Counter(), []
    seeds = trial_seeds(40)
    for start in range(0, len(seeds), BATCH):
        generators = {seed: random.Random(seed) for seed in seeds[start : start + BATCH]}
        crds = {seed: random_crd(rng) for seed, rng in generators.items()}
        apiserver.install(*crds.values())
        for seed, crd in crds.items():
            for index in range(RESOURCES_FOR_A_CRD):
                resource = random_resource(generators[seed], crd, noise=0.02 * (index % 5))
                verdict, difference = disagreement(apiserver, crd, resource)
                verdicts[verdict] += 1
                if difference:
                    differences.append(f"seed {seed}: {difference}")
            apiserver.delete(crd)
    print(f"\n{len(seeds)} CRDs: {dict(verdicts)}, {len(differences)} differences")
    assert not differences, "\n".join(differences[:40])
    assert min(verdicts["accepted"], verdicts["refused"]) > verdicts.total() / 5
    assert verdicts["undecided"] < verdicts.total() / 50


def test_crds_are_refused_when_the_server_refuses_them_and_in_its_words(apiserver):
    counts, differences = Counter(), []
    for seed in dict.fromkeys([*trial_seeds(300), *ONCE_DIFFERED]):
        rng = random.Random(seed)
        valid = crd_for(random_schema(rng, depth=2), unique_group())
        crd = tampered(rng, valid)
        found = faults(as_definition(crd))
        assert faults(as_definition(crd), before=as_definition(valid)) == [
            fault._replace(edits=()) if fault.field == ("metadata", "name") else fault for fault in found
        ]
        response = apiserver.create(crd, dry_run=True, strict=True)
        counts["accepted" if response.ok else "refused" if found else "missed"] += 1
        said = response.causes or [response.message]
        if not found and re.search(r"no matching overload for '\w+' applied to '\w", response.message):
            continue  # The model does not check what a function is called on.
        if found and "rule compile" in response.message:
            continue  # The server met the rule through a default, and blames that. The model points at the rule.
        texts = [fault.text if response.causes else f"{ELIDED}{fault.text}{ELIDED}" for fault in found]
        if response.ok != (not found) or (found and not any(is_among(text, said) for text in texts)):
            differences.append(f"seed {seed}: model: {texts}; server: {json.dumps(said)[:600]}")
    print(f"\n{dict(counts)}, {len(differences)} differences")
    assert not differences, "\n".join(differences[:40])
    assert min(counts["accepted"], counts["refused"]) > counts.total() / 5
