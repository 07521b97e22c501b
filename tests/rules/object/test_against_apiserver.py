"""The family against a real kube-apiserver.

TRIALS and FIRST_SEED choose the mistakes, and MANIFESTS names a YAML file of other objects to make them in. `-s` shows
the counts.
"""

import os
from collections import Counter
from pathlib import Path

from rules.lib.apiserver.builtin.catalogue import all_kinds, newest_run
from tests.rules.object.mistakes import objects_in, text_of, valid_objects, with_any_field
from tests.rules.object.trials import allow_pods, refusal_of, reviewed, trials

# No manifest holds the first two, or a review. CRDs have a family of their own.
LEFT_OUT = {"Binding", "ComponentStatus", "CustomResourceDefinition"}


def test_the_samples_cover_every_stable_kind_and_both_accept_them(apiserver):
    allow_pods(apiserver)
    objects = valid_objects()
    stable = {name for name, kind in all_kinds().items() if kind.struct and kind.since <= newest_run()[1]}

    assert {(it["apiVersion"], it["kind"]) for it in objects} == {
        (version, kind) for version, kind in stable if kind not in LEFT_OUT and not kind.endswith("Review")
    }
    assert [refusal_of(apiserver, text_of(it)) for it in objects] == [""] * len(objects)
    assert reviewed("---\n".join(map(text_of, objects)), newest_run()[1]) == ()


def test_refused_mistakes_are_errors_and_accepted_ones_are_not(apiserver):
    first = int(os.environ.get("FIRST_SEED", "0"))
    objects = objects_in(Path(os.environ["MANIFESTS"])) if "MANIFESTS" in os.environ else valid_objects()
    tally, wrong = Counter(), []
    for trial in trials(apiserver, objects, range(first, first + int(os.environ.get("TRIALS", "200")))):
        wrong += [f"seed {trial.seed}: {it.message}" for it in trial.errors if trial.refusal == ""]
        tally["left out" if trial.refusal is None else "refused" if trial.refusal else "accepted"] += 1
        if trial.refusal and trial.errors:
            tally.update({"reported": 1, "quoted": trial.quotes_the_server, "one comment": len(trial.comments) == 1})

    print(dict(tally), *wrong, sep="\n")
    assert wrong == []
    assert tally["reported"] >= 0.95 * tally["refused"] > 0
    assert min(tally["quoted"], tally["one comment"]) >= 0.85 * tally["reported"]


def test_no_accepted_value_of_any_field_is_an_error(apiserver):
    first = int(os.environ.get("FIRST_SEED", "0"))
    seeds = range(first, first + int(os.environ.get("TRIALS", "150")))
    accepted = [trial for trial in trials(apiserver, valid_objects(), seeds, with_any_field) if trial.refusal == ""]

    print(f"{len(accepted)} accepted")
    assert accepted
    assert [trial.text for trial in accepted if trial.errors] == []
