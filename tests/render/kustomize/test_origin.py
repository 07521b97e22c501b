import pytest

from rules.lib.yaml.edits import Add, Remove, Set, apply_edits
from rules.lib.yaml.text import apply_line_edits
from tests.harness import fixed, patch_of, review, rules_of
from tests.render.kustomize.trees import (
    BASE,
    DEPLOYMENT,
    POD,
    TOP,
    config_map,
    inline,
    line_at,
    only_unit,
    overlay,
    patched,
    pod_patch,
    resource,
)

FIRST, SECOND = (*POD, "containers", 0), (*POD, "containers", 1)
UID = (*POD, "securityContext", "runAsUser")
SETS_UID = pod_patch("securityContext:\n  runAsUser: 7\n")
SIDECAR = pod_patch("containers:\n- name: proxy\n  image: proxy\n")
ADDS_UID = """\
- {op: add, path: /spec/paused, value: true}
- op: add
  path: /spec/template/spec/securityContext/runAsUser
  value: 7
"""
DROPS_CONTEXT = (
    "- {op: add, path: /spec/paused, value: true}\n- {op: remove, path: /spec/template/spec/securityContext}\n"
)
PATCH = "prod/patch.yaml"
COMPONENT = overlay("components: [../extra]\n") | {
    "extra/kustomization.yaml": "kind: Component\npatchesStrategicMerge: [uid.yaml]\n",
    "extra/uid.yaml": SETS_UID,
}
TRANSFORMER = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\npath: patch.yaml\n"
REPLACEMENT = (
    "replacements:\n- source: {kind: Deployment}\n  targets:\n  - select: {kind: Deployment}\n"
    "    options: {create: true}\n    fieldPaths:\n    - spec.template.spec.hostname\n"
)


def targeted(selector):
    return overlay(
        f"patches:\n- path: patch.yaml\n  target: {selector}\n",
        patch=pod_patch("securityContext:\n  runAsNonRoot: true\n"),
    )


@pytest.mark.parametrize(
    ("head", "field", "path", "line"),
    [
        (overlay("namePrefix: p-\n"), (*FIRST, "image"), "base/web.yaml", "image: example.com/web:1"),
        (overlay("namePrefix: p-\n"), ("metadata", "name"), "base/web.yaml", "name: web"),
        (patched(SETS_UID), (), "base/web.yaml", "kind: Deployment"),
        (patched(SETS_UID), UID, PATCH, "runAsUser: 7"),
        (patched(SETS_UID), (*POD, "securityContext", "absent"), "base/web.yaml", "securityContext:"),
        (patched(ADDS_UID), UID, PATCH, "value: 7"),
        (inline(SETS_UID), UID, TOP, "runAsUser: 7"),
        (inline(ADDS_UID), UID, TOP, "value: 7"),
        (COMPONENT, UID, "extra/uid.yaml", "runAsUser: 7"),
        (overlay("transformers: [t.yaml]\n", t=TRANSFORMER, patch=SETS_UID), UID, PATCH, "runAsUser: 7"),
        (patched(SIDECAR), (*FIRST, "securityContext", "capabilities"), PATCH, "- name: proxy"),
        (patched(SIDECAR), (*SECOND, "image"), "base/web.yaml", "image: example.com/web:1"),
        (patched(pod_patch("securityContext: null\n")), UID, PATCH, "securityContext: null"),
        (patched(DROPS_CONTEXT), UID, PATCH, DROPS_CONTEXT.splitlines()[1]),
        (overlay("namespace: shop\n"), ("metadata", "namespace"), TOP, "namespace: shop"),
        (
            overlay("images:\n- name: example.com/web\n  newTag: debug\n"),
            (*FIRST, "image"),
            TOP,
            "- name: example.com/web",
        ),
        (overlay("replicas:\n- {name: web, count: 3}\n"), ("spec", "replicas"), TOP, "- {name: web, count: 3}"),
        (overlay(REPLACEMENT), (*POD, "hostname"), TOP, "- spec.template.spec.hostname"),
    ],
)
def test_a_field_is_located_where_it_was_caused(head, field, path, line):
    assert line_at(head, resource(head).origin.locate(field)) == (path, line)


@pytest.mark.parametrize(
    ("selector", "applies"),
    [
        ("{name: 'w.*'}", True),
        ("{name: we}", False),
        ("{kind: 'Job|Deployment', group: apps}", True),
        ("{namespace: other}", False),
        ("{labelSelector: '!tier'}", True),
        ("{labelSelector: 'tier in (a, b)'}", False),
    ],
)
def test_only_a_patch_that_selects_the_object_is_blamed(selector, applies):
    location = resource(targeted(selector)).origin.locate((*POD, "securityContext", "runAsNonRoot"))
    assert location.path == (PATCH if applies else "base/web.yaml")


def test_the_last_patch_counts_and_meets_the_object_under_its_prefixed_name():
    outer = {
        "eu/kustomization.yaml": "resources: [../prod]\npatches: [{path: uid.yaml}]\n",
        "eu/uid.yaml": SETS_UID.replace("name: web", "name: p-web"),
    }
    head = overlay("namePrefix: p-\npatches: [{path: patch.yaml}]\n", patch=SETS_UID) | outer
    assert resource(head).origin.locate(UID).path == "eu/uid.yaml"


def test_objects_keep_their_file_and_written_name_and_gain_no_annotation():
    files = {"base/web.yaml": f"{config_map('a')}---\n{config_map('p-a')}"}
    unit = only_unit(overlay("namePrefix: p-\nconfigMapGenerator: [{name: c}]\n") | files)
    assert {(each.name[:5], each.written_name, each.path) for each in unit.resources} == {
        ("p-a", "a", "base/web.yaml"),
        ("p-p-a", "p-a", "base/web.yaml"),
        (next(each.name[:5] for each in unit.resources if each.name.startswith("p-c-")), "c", TOP),
    }
    assert all(each.data["metadata"].keys() == {"name"} for each in unit.resources)


def test_a_base_that_is_included_twice_is_traced_through_the_right_overlay():
    head = BASE | {"kustomization.yaml": "resources: [a, b]\n"}
    for name in "ab":
        head[f"{name}/kustomization.yaml"] = f"namespace: {name}\nresources: [../base]\npatches: [{{path: p.yaml}}]\n"
        head[f"{name}/p.yaml"] = SETS_UID
    located = {each.namespace: each.origin.locate(UID).path for each in only_unit(head).resources}
    assert located == {"a": "a/p.yaml", "b": "b/p.yaml"}


def test_an_object_whose_name_and_annotations_were_replaced_keeps_its_file():
    found = resource(patched("- {op: replace, path: /metadata/name, value: api}\n"))
    assert (found.name, found.written_name, found.path) == ("api", "web", "base/web.yaml")
    assert resource(patched("- {op: add, path: /metadata/annotations, value: {a: b}}\n")).path == "base/web.yaml"


def windows(files):
    return {path: text.replace("\n", "\r\n") for path, text in files.items()}


@pytest.mark.parametrize(
    ("head", "edits", "paths"),
    [
        (overlay(), [Set(UID, 8)], {"base/web.yaml"}),
        (patched(SETS_UID), [Set(UID, 8)], {PATCH}),
        (patched(SETS_UID), [Remove(UID)], {PATCH}),
        (patched(ADDS_UID), [Remove(UID)], {PATCH}),
        (inline(ADDS_UID), [Remove(UID)], {TOP}),
        (windows(inline(SIDECAR)), [Add((*FIRST, "securityContext", "capabilities", "drop"), "ALL")], {TOP}),
        (patched(SIDECAR), [Set((*FIRST, "tty"), True), Set((*SECOND, "tty"), True)], {PATCH, "base/web.yaml"}),
        (
            patched(pod_patch("priority: 1\nsecurityContext:\n  runAsNonRoot: null\n")),
            [Set((*POD, "securityContext", "runAsNonRoot"), True)],
            {PATCH},
        ),
        (
            patched(SETS_UID) | {"base/web.yaml": DEPLOYMENT.replace("runAsNonRoot: true", "runAsUser: 1")},
            [Remove(UID)],
            {PATCH, "base/web.yaml"},
        ),
    ],
)
def test_a_candidate_edits_the_source_and_builds_to_what_was_asked(head, edits, paths):
    before = resource(head)
    for patch in before.origin.patches(edits):
        edited = {
            path: apply_line_edits(text.encode(), [e for e in patch if e.path == path]) for path, text in head.items()
        }
        if resource(edited).data == apply_edits(before.data, edits):
            assert {edit.path for edit in patch} == paths
            return
    pytest.fail("no candidate had the effect")


def test_a_setting_that_other_objects_share_is_not_edited():
    assert list(resource(overlay("namespace: shop\n")).origin.patches([Set(("metadata", "namespace"), "x")])) == []


def test_a_sidecar_is_reported_and_mended_in_its_patch():
    head = patched(SIDECAR)
    report = review(head, overlay())
    assert rules_of(report) == ["security/capabilities", "security/privilege-escalation"]
    (comment,) = report.comments
    assert {comment.lead.location.path} == {edit.path for edit in patch_of(comment)} == {PATCH}
    assert rules_of(review(fixed(head, comment), overlay())) == []


def test_one_line_that_reaches_two_overlays_is_one_finding():
    base = overlay("namePrefix: p-\n") | {"dev/kustomization.yaml": "resources: [../base]\n"}
    assert rules_of(review(base | {"base/web.yaml": DEPLOYMENT + "      hostPID: true\n"}, base)) == [
        "security/host-namespaces"
    ]


@pytest.mark.parametrize("patch", [pod_patch("securityContext:\n  seccompProfile: null\n"), DROPS_CONTEXT])
def test_what_a_patch_takes_from_the_pod_is_reported_and_mended_in_the_patch(patch):
    head = patched(patch)
    [comment] = review(head, overlay()).comments
    assert {comment.lead.location.path} == {edit.path for edit in patch_of(comment)} == {PATCH}
    assert rules_of(review(fixed(head, comment), overlay())) == []
