"""No finding rests on a value that is filled in or decrypted later, and the rest of the file is still reviewed."""

import pytest
import yaml

from rules.engine.registry import all_rules
from rules.lib.kube.placeholders import holds_stand_in, is_placeholder
from rules.lib.kube.source import SourceFile
from rules.lib.kube.variables import with_variables
from tests.harness import fixed, review, rules_of
from tests.rules.manifests import account, binding, bundle, text

POD = """\
apiVersion: v1
kind: Pod
metadata:
  generateName: web
spec:
  containers:
  - name: web
    image: example.org/web:1
    args: [--zone, a]
    securityContext:
      allowPrivilegeEscalation: false
      runAsNonRoot: true
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
"""
IN_FLOW = POD.replace("zone, a", "zone, ${ZONE:-a, b}")
ON_A_LINE = POD.replace("runAsNonRoot: true", "${MORE}")


@pytest.mark.parametrize("value", ["${A}", "a-$(B)", "$NAME", "{{ a }}", "{% a %}", "@A@", "__A__", "ENC[AES256_GCM,]"])
def test_placeholders(value):
    assert is_placeholder(value)
    assert holds_stand_in({"a": [value]})


@pytest.mark.parametrize("value", ["^a{1,3}$", "50%", "a%20b%20c", "a/b@sha256:00", "a_b", "todo-list", 1, None])
def test_literals(value):
    assert not is_placeholder(value)
    assert not holds_stand_in([value])


def test_a_variable_keeps_its_text_wherever_it_stands():
    more = "a: [${A}, '${B}', x${C:-${D}}]\n${GAP} # More.\nb: |\n  ${E}\n  $F\n${G}: {c: ${H}}\n"
    file = with_variables(SourceFile("a.yaml", f"apiVersion: v1\nkind: A\n{more}"))

    assert [*file.documents[0].data.items()][2:] == [
        ("a", ["${A}", "${B}", "x${C:-${D}}"]),
        ("b", "${E}\n$F\n"),
        ("${G}", {"c": "${H}"}),
    ]


@pytest.mark.parametrize("base", [None, {"a.yaml": POD}])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("pod", "is_whole"), [(IN_FLOW, True), (ON_A_LINE, False), (POD + "$MORE\n", False)])
def test_the_rest_of_a_file_with_variables_is_reviewed(pod, is_whole, newline, base):
    report = review({"a.yaml": pod.replace("\n", newline)}, base)
    on_host = review({"a.yaml": pod.replace("spec:\n", "spec:\n  hostPID: true\n").replace("\n", newline)}, base)

    assert (report.findings, not report.skipped) == ([], is_whole)
    assert [(it.rule, it.location.line) for it in on_host.findings] == [("security/host-namespaces", 6)]


def test_a_gap_excuses_only_its_own_document():
    other = POD.replace("web", "api").replace("      runAsNonRoot: true\n", "")

    assert rules_of(review({"a.yaml": f"{ON_A_LINE}---\n{other}"})) == ["security/run-as-non-root"]


def test_a_variable_does_not_excuse_another_fault():
    [finding] = review({"a.yaml": IN_FLOW + "    tty: a: b\n"}).findings

    assert (finding.rule, finding.location.line) == ("yaml/invalid", 15)


def test_a_file_with_variables_can_be_patched():
    more = "secrets: [{name: ${SECRET}}]\n"
    head = {**bundle(), "bundle/manifests/a.yaml": text(account("a", "jobs")) + more}
    [finding] = review(head).findings

    assert fixed(head, finding)["bundle/manifests/a.yaml"] == text(account("a")) + more


def encrypted(content, salt):
    """As `sops --encrypted-regex` leaves it: the keys, and what names the object, can be read."""

    def hidden(value):
        if isinstance(value, dict):
            return {key: hidden(inner) for key, inner in value.items()}
        return [*map(hidden, value)] if isinstance(value, list) else f"ENC[AES256_GCM,data:{salt},type:str]"

    clear = ("apiVersion", "kind", "metadata")
    documents = yaml.safe_load_all(content)
    return text(
        *({k: v if k in clear else hidden(v) for k, v in it.items()} | {"sops": hidden({"mac": 0})} for it in documents)
    )


def is_plain(example):
    return example.path.endswith(".yaml") and not any("Chart" in it or "kustomiz" in it for it in example.beside)


@pytest.mark.parametrize("rule", [it for it in all_rules().values() if is_plain(it.example)], ids=lambda it: it.id)
def test_encrypting_a_sound_file_brings_no_finding(rule):
    example = rule.example
    clear, once, again = (
        {**example.beside, example.path: content}
        for content in (example.right, encrypted(example.right, "a"), encrypted(example.right, "b"))
    )

    assert rules_of(review(once, clear)) == rules_of(review(again, once)) == []


def test_what_can_be_read_in_an_encrypted_file_is_reviewed():
    head = {"a.yaml": text(binding("cluster-admin") | {"sops": {}, "note": "ENC[AES256_GCM,data:a]"})}

    assert rules_of(review(head)) == ["rbac/cluster-admin"]
