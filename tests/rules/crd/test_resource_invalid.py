import json

import pytest
import yaml

from rules.lib.apiserver.example import queue_crd
from tests.harness import fixed, review
from tests.rules.manifests import crd, text

CRD, SAMPLE = "config/crd/queue.yaml", "config/samples/queue.yaml"
WIDE = queue_crd("maxSize: {type: integer}\nmode: {type: string, enum: [FIFO, LIFO]}")
NARROW = WIDE.replace("{type: integer}", "{type: integer, maximum: 32}")
REQUIRING = WIDE.replace("              properties:\n", "              required: [mode]\n              properties:\n")


def queue(spec, version="v1"):
    return f"apiVersion: example.com/{version}\nkind: Queue\nmetadata:\n  name: orders\nspec:\n  {spec}\n"


def csv(*specs):
    examples = json.dumps([yaml.safe_load(queue(spec)) for spec in specs])
    metadata = {"name": "queue.v1.0.0", "annotations": {"alm-examples": examples}}
    return yaml.dump(
        {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion", "metadata": metadata}
    )


def found(head, base=None):
    return [finding for finding in review(head, base).findings if finding.rule == "crd/resource-invalid"]


def after_change(beside, old=WIDE, new=NARROW):
    return found({CRD: new, **beside}, {CRD: old, **beside})


def test_an_untouched_sample_that_the_new_schema_refuses():
    [finding] = after_change({SAMPLE: queue("maxSize: 48")})
    assert finding.location == (SAMPLE, 6, 6)
    assert finding.error == (
        'The Queue "orders" is invalid: spec.maxSize: Invalid value: 48: '
        "spec.maxSize in body should be less than or equal to 32"
    )


def test_an_untouched_sample_that_the_new_schema_prunes():
    [finding] = after_change({SAMPLE: queue("maxSize: 48")}, new=WIDE.replace("maxSize", "limit"))
    assert finding.error == 'strict decoding error: unknown field "spec.maxSize"'


def test_a_new_sample_is_checked_against_an_untouched_crd():
    assert len(found({CRD: NARROW, SAMPLE: queue("maxSize: 48")}, {CRD: NARROW})) == 1
    assert not found({CRD: NARROW, SAMPLE: queue("maxSize: 8")}, {CRD: NARROW})


def test_a_version_that_is_not_served():
    [finding] = found({CRD: WIDE, SAMPLE: queue("maxSize: 1", "v2")})
    assert finding.error == 'no matches for kind "Queue" in version "example.com/v2"'


@pytest.mark.parametrize(("wrong", "right"), [("max_size: 8", "maxSize: 8"), ("mode: fifo", "mode: FIFO")])
def test_a_misspelling_is_fixed(wrong, right):
    head = {CRD: WIDE, SAMPLE: queue(wrong)}
    [finding] = found(head)
    assert fixed(head, finding)[SAMPLE] == queue(right)


def test_what_was_refused_before_is_not_news_even_for_another_reason_or_in_another_file():
    sample = queue("mode: random\n  maxSize: 48")
    assert not after_change({SAMPLE: sample})
    assert not found({CRD: NARROW, "examples/queue.yaml": sample}, {CRD: NARROW, SAMPLE: sample})


def test_a_field_that_was_pruned_before_hides_nothing_new():
    [finding] = after_change({SAMPLE: queue("colour: red\n  maxSize: 48")})
    assert "`spec.maxSize`" in finding.message


@pytest.mark.parametrize(
    "value", ["${SIZE}", "$(SIZE)", "'{{ size }}'", "<size>", "__SIZE__", "'{SIZE}'", "{SIZE}", "CHANGEME"]
)
def test_a_placeholder_is_passed_over(value):
    assert not found({CRD: WIDE, SAMPLE: queue(f"maxSize: {value}")})


def test_a_scaffold_that_is_not_filled_in_is_passed_over():
    crd = WIDE.replace(
        "          properties:\n            spec:",
        "          required: [spec]\n          properties:\n            spec:",
    )
    assert found({CRD: crd, SAMPLE: queue("").partition("spec:")[0]})
    assert not found({CRD: crd, SAMPLE: queue("# TODO(user): Add fields here")})


def test_an_untouched_template_is_passed_over():
    assert not after_change({"chart/templates/queue.yaml": queue("maxSize: 48 # {{ .Values.note }}")})


def test_a_kustomize_patch_and_the_base_that_it_completes_are_passed_over():
    base = {"deploy/base/queue.yaml": queue("maxSize: 1")}
    overlay = {
        "deploy/prod/kustomization.yaml": "resources: [../base]\npatches: [{path: size.yaml}]\n",
        "deploy/prod/size.yaml": queue("maxSize: 2"),
    }
    assert after_change(base, new=REQUIRING)
    assert not after_change(base | overlay, new=REQUIRING)


def test_a_fixture_counts_only_if_it_was_valid():
    fixture = {"test/e2e/queue.yaml": queue("maxSize: 48")}
    assert not found({CRD: NARROW, **fixture}, {CRD: NARROW})
    assert after_change(fixture)


def test_a_stub_crd_for_tests_does_not_judge_what_is_deployed():
    assert not found({"test/crds/queue.yaml": NARROW, "deploy/queue.yaml": queue("maxSize: 48")})


def test_the_nearest_crd_decides():
    old = {"legacy/crd.yaml": WIDE, "legacy/queue.yaml": queue("maxSize: 48")}
    assert not after_change(old)


@pytest.mark.parametrize(("source", "copy", "count"), [(WIDE, NARROW, 0), (NARROW, WIDE, 1)])
def test_but_an_example_answers_to_the_source_of_the_copies(source, copy, count):
    base = {"config/crd/bases/queue.yaml": source, "docs/install/crd.yaml": copy}
    assert len(found(base | {"docs/examples/queue.yaml": queue("maxSize: 48")}, base)) == count


def test_a_bundles_examples_answer_to_its_own_crd():
    def bundle(version, crd):
        folder = f"operators/queue/{version}/manifests"
        return {
            f"{folder}/queue.clusterserviceversion.yaml": csv("maxSize: 1", "maxSize: 48"),
            f"{folder}/crd.yaml": crd,
        }

    [finding] = found(bundle("1.0.0", WIDE) | bundle("2.0.0", NARROW), bundle("1.0.0", WIDE))
    assert "/2.0.0/" in finding.location.path
    assert "`alm-examples`" in finding.message
    assert not found(bundle("1.0.0", NARROW) | bundle("2.0.0", WIDE), bundle("1.0.0", NARROW))


def test_a_rule_that_cannot_be_evaluated_refuses_nothing():
    crd = queue_crd("maxSize: {type: integer, x-kubernetes-validations: [{rule: RULE}]}")
    assert found({CRD: crd.replace("RULE", "self < 9"), SAMPLE: queue("maxSize: 48")})
    assert not found({CRD: crd.replace("RULE", "self.fromTheFuture()"), SAMPLE: queue("maxSize: 48")})


@pytest.mark.parametrize(("low", "is_reported"), [("low: b", True), ("", True), ("low: ${LOW}", False)])
def test_a_placeholder_excuses_only_a_rule_that_reads_it(low, is_reported):
    crd = queue_crd("low: {type: string}\ncommand: {type: string}").replace(
        "              properties:\n",
        "              x-kubernetes-validations: [{rule: self.low == 'a'}]\n              properties:\n",
    )
    assert bool(found({CRD: crd, SAMPLE: queue(f"{low}\n  command: echo $HOME")})) == is_reported


@pytest.mark.parametrize(("value", "is_reported"), [("todo-app", True), ("todo", False), ("TODO-mode", False)])
def test_a_name_that_only_starts_like_a_placeholder(value, is_reported):
    assert bool(found({CRD: WIDE, SAMPLE: queue(f"mode: {value}")})) == is_reported


@pytest.mark.parametrize(
    ("name", "is_reported"),
    [("dead-letter-error-queue", True), ("queue-error", False), ("01-fails-on-size", False), ("errors/queue", False)],
)
def test_a_name_can_say_that_a_sample_is_wrong_on_purpose(name, is_reported):
    assert bool(found({CRD: NARROW, f"examples/{name}.yaml": queue("maxSize: 48")}, {CRD: NARROW})) == is_reported


@pytest.mark.parametrize(("name", "is_reported"), [("v1_patchpolicy", True), ("dispatch", True), ("size_patch", False)])
def test_a_patch_is_known_by_that_word_in_its_name(name, is_reported):
    assert bool(after_change({f"config/samples/{name}.yaml": queue("maxSize: 48")})) == is_reported


@pytest.mark.parametrize(("patched", "count"), [("maxSize", 0), ("mode", 1)])
def test_a_field_whose_schema_a_kustomization_patches(patched, count):
    pointer = f"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/{patched}/type"
    base = {
        CRD: WIDE,
        "config/crd/kustomization.yaml": "resources: [queue.yaml]\npatches:\n- {path: p.yaml, target: {name: .*}}\n",
        "config/crd/p.yaml": f"- op: replace\n  path: {pointer}\n  value: string\n",
    }
    assert len(found(base | {SAMPLE: queue("maxSize: 1Gi")}, base)) == count


def test_a_field_that_was_pruned_with_its_holder_is_not_news():
    declared = queue_crd("limits: {type: object, properties: {size: {type: integer}}}")
    assert after_change({SAMPLE: queue("limits: {size: 1, age: 2}")}, WIDE, declared) == []


@pytest.mark.parametrize(
    ("group", "is_old", "count"),
    [("example.com", True, 0), ("example.com", False, 1), ("route.openshift.io", False, 0)],
)
def test_a_crd_with_no_fields_stands_in_for_another_projects(group, is_old, count):
    stub = {CRD: text(crd("Queue", group))}
    sample = {SAMPLE: queue("maxSize: 8").replace("example.com", group)}

    assert len(found(stub | sample, stub if is_old else {})) == count


@pytest.mark.parametrize(("sample", "count"), [("maxSize: 48", 0), ("maxSize: 8", 1)])
def test_alm_examples_that_only_catch_up_with_a_refused_sample(sample, count):
    base = {CRD: NARROW, SAMPLE: queue(sample), "bundle/manifests/queue.yaml": WIDE}
    bundle = {"bundle/manifests/queue.yaml": NARROW, "bundle/manifests/csv.yaml": csv("maxSize: 48")}

    assert len(found(base | bundle, base)) == count


def test_a_copy_of_a_crd_that_catches_up_refuses_no_resource_anew():
    base = {"config/crd/bases/queue.yaml": NARROW, "helm/queue.yaml": WIDE, "deploy/orders.yaml": queue("maxSize: 48")}

    assert not found(base | {"helm/queue.yaml": NARROW}, base)
