"""A fix is offered only if reviewing again confirms it."""

import pytest

from bot.review import allowance, introduced, pipeline
from rules.engine.finding import Finding
from rules.engine.fix import safe
from rules.engine.registry import Example, Rule
from rules.lib.yaml.edits import Remove, Set
from tests.harness import fixed, review, rules_of, tier_of
from tests.programs import require
from tests.render.helm.charts import WITH_UID, chart
from tests.samples import deployment, with_fixed_uid


def config_map(name, **data):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  kept: one\n" + "".join(
        f"  {key}: {value}\n" for key, value in data.items()
    )


@pytest.fixture
def made_up_rules(monkeypatch):
    """`bad` is reported, with the fix that its value names; `worse` is an error."""
    fixes = {
        "sound": [Remove(("data", "bad"))],
        "useless": [Set(("data", "other"), "x")],
        "harmful": [Remove(("data", "bad")), Set(("data", "worse"), "x")],
    }

    def rule(key):
        def check(snapshot):
            for resource in snapshot.resources:
                if key in (data := resource.data["data"]):
                    yield Finding(resource, ("data", key), "message", fix=safe(fixes.get(data[key], ())))

        return Rule(f"test/{key}", "error", "", "", "", Example("", ""), [], check)

    monkeypatch.setattr(introduced, "rules_for", lambda *snapshots: [rule("bad"), rule("worse")])


def test_only_the_sound_fixes_among_many_are_offered(made_up_rules):
    kinds = ["sound", "harmful", "sound", "useless", "sound"]
    text = "---\n".join(config_map(f"c{index}", bad=kind) for index, kind in enumerate(kinds))
    assert [bool(finding.fix) for finding in review({"a.yaml": text}).findings] == [kind == "sound" for kind in kinds]


def test_many_fixes_are_verified_in_one_more_review(made_up_rules, monkeypatch):
    reviews = []
    take_snapshots = pipeline.take_snapshots
    monkeypatch.setattr(pipeline, "take_snapshots", lambda *args: reviews.append(args) or take_snapshots(*args))
    report = review({"a.yaml": "---\n".join(config_map(f"c{index}", bad="sound") for index in range(100))})
    assert (sum(bool(finding.fix) for finding in report.findings), len(reviews)) == (100, 2)


def test_bytes_that_are_not_utf8_outlast_a_fix():
    head = {"a.yaml": b"# caf\xe9\n" + with_fixed_uid().encode()}
    (finding,) = review(head).findings
    assert fixed(head, finding)["a.yaml"] == head["a.yaml"].replace(b"        runAsUser: 1000\n", b"")


def test_a_fix_for_a_shared_anchor_mends_all_that_use_it():
    text = (
        with_fixed_uid()
        .replace("        runAsUser: 1000\n", "")
        .replace(
            "        securityContext:\n          allow",
            "        securityContext: &shared\n          runAsUser: 1000\n          allow",
        )
    )
    head = {
        "a.yaml": text + "      - name: side\n        image: example.com/side:1\n        securityContext: *shared\n"
    }
    report = review(head)
    assert len(report.comments) == 1
    assert rules_of(review(fixed(head, report.comments[0]))) == []


def test_a_fix_spares_a_container_that_is_ignored():
    text = deployment().replace(
        "securityContext:\n          allow", "securityContext: &s\n          runAsUser: 1\n          allow"
    )
    text += (
        "      # manifest-review: ignore[security]\n      - name: old\n        image: a\n        securityContext: *s\n"
    )
    assert [("`app`" in it.message, it.fix) for it in review({"a.yaml": text}).findings] == [(True, ())]


def test_many_harmful_fixes_cost_one_more_review_and_spare_the_sound_one(made_up_rules, monkeypatch):
    reviews = []
    monkeypatch.setattr(pipeline, "introduced", lambda *sides: reviews.append(sides) or introduced.introduced(*sides))
    kinds = ["harmful"] * 40 + ["sound"]
    text = "---\n".join(config_map(f"c{index}", bad=kind) for index, kind in enumerate(kinds))
    assert [bool(finding.fix) for finding in review({"a.yaml": text}).findings] == [kind == "sound" for kind in kinds]
    assert len(reviews) == 3


def test_findings_that_a_patch_leaves_alone_are_not_judged_again(monkeypatch):
    judged, judge = [], introduced._judged
    monkeypatch.setattr(introduced, "_judged", lambda rule, *more: judged.append(rule.id) or judge(rule, *more))
    old = {"a.yaml": deployment("old", pod="hostPID: true\n")}
    head = {"a.yaml": old["a.yaml"] + "# touched\n", "b/b.yaml": with_fixed_uid()}

    [finding] = review(head, old).findings
    assert (finding.rule, tier_of(finding)) == ("security/fixed-uid", "unsafe")
    assert judged.count("security/host-namespaces") == 1


def test_a_chart_is_rendered_for_patches_only_within_its_allowance(monkeypatch):
    require("helm")
    base, head = chart(), chart(values=WITH_UID)
    assert [tier_of(it) for it in review(head, base).findings] == ["safe"]

    monkeypatch.setattr(allowance, "FEWEST_ROUNDS", 0)
    monkeypatch.setattr(allowance, "SECONDS_FOR_A_CHART", 0)
    report = review(head | {"plain.yaml": with_fixed_uid("plain")}, base)
    assert {it.name: tier_of(it) for it in report.findings} == {"release-name-web": None, "plain": "unsafe"}


@pytest.mark.parametrize(("most", "tier"), [(2, "safe"), (1, None)])
def test_a_change_whose_builds_hold_too_many_objects_gets_no_patch(monkeypatch, most, tier):
    require("kustomize")
    monkeypatch.setattr(allowance, "MOST_BUILT", most)
    base = {"kustomization.yaml": "resources: [a.yaml, b.yaml]\n", "a.yaml": deployment("a"), "b.yaml": deployment()}

    assert [tier_of(it) for it in review(base | {"b.yaml": with_fixed_uid()}, base).findings] == [tier]


@pytest.mark.parametrize(("most", "tiers"), [(2, ["safe", "safe"]), (1, ["safe", None])])
def test_in_a_wide_change_only_what_is_posted_gets_a_patch(monkeypatch, most, tiers):
    require("kustomize")
    monkeypatch.setattr(allowance, "MOST_UNITS_FOR_NOTICES", most)
    listing = {f"{it}/kustomization.yaml": "resources: [web.yaml]\n" for it in ("app", "examples")}
    base, head = (
        listing | {"app/web.yaml": make("web"), "examples/web.yaml": make("demo")}
        for make in (deployment, with_fixed_uid)
    )

    assert [tier_of(it) for it in review(head, base).findings] == tiers
