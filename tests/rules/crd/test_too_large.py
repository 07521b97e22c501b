import json

import pytest

from rules.crd.too_large import ANNOTATION_BYTES, annotation_bytes
from tests.harness import review
from tests.rules.crd.generate import as_definition, crd_for


def crd_of(size, **annotations):
    schema = {"type": "object", "description": "<é>\n"}
    crd = crd_for(schema, "large.example.com")
    crd["metadata"]["annotations"] = annotations
    schema["description"] += "a" * (size - annotation_bytes(as_definition(crd).resource))
    return json.dumps(crd)


def found(head, base=None):
    report = review({"crd.json": head}, base and {"crd.json": base})
    return [finding for finding in report.findings if finding.rule == "crd/too-large"]


@pytest.mark.parametrize("annotations", [{}, {"example.com/owner": "é & co"}])
def test_the_limit_is_kubectls_to_the_byte(apiserver, annotations):
    fits, too_large = (crd_of(size, **annotations) for size in (ANNOTATION_BYTES, ANNOTATION_BYTES + 1))
    apply = ("apply", "--dry-run=server", "--validate=false", "-f", "-")
    assert apiserver.kubectl(*apply, stdin=fits).returncode == 0
    assert not found(fits)
    [finding] = found(too_large, fits)
    assert finding.error in apiserver.kubectl(*apply, stdin=too_large).stderr


def test_a_crd_that_was_too_large_already_is_not_news():
    assert not found(crd_of(300_001), crd_of(300_000))


def test_argo_cd_can_be_told_to_apply_on_the_server():
    assert not found(crd_of(300_000, **{"argocd.argoproj.io/sync-options": "ServerSideApply=true"}))


def test_each_copy_is_compared_with_its_own_past():
    base = {"a/crd.json": crd_of(200_000), "z/crd.json": crd_of(300_000)}
    head = {"a/crd.json": crd_of(300_001), "z/crd.json": crd_of(300_001)}
    assert [(it.rule, it.location.path) for it in review(head, base).findings] == [("crd/too-large", "a/crd.json")]


@pytest.mark.parametrize(("old_size", "paths"), [(300_000, []), (1_000, ["copy/crd.json", "crd.json"])])
def test_nor_is_one_more_copy_of_it(old_size, paths):
    report = review(dict.fromkeys(("crd.json", "copy/crd.json"), crd_of(300_001)), {"crd.json": crd_of(old_size)})

    assert sorted(it.location.path for it in report.findings if it.rule == "crd/too-large") == paths
