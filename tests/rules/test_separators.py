"""What may follow `---`, held against the programs that read it."""

import os
import subprocess

import pytest

from tests.harness import review
from tests.programs import require
from tests.rules.manifests import CHART

FIRST = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: a\n"
SECOND = FIRST.replace("name: a", "name: b")
FLOW = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: b}}\n"


def invalid(head, base=None):
    return [(it.rule, it.location.path, it.location.line) for it in review(head, base).findings]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{FIRST}--- {FLOW}", 5),
        (f"{FIRST}--- {FLOW}".replace("\n", "\r\n"), 5),
        (f"--- {FLOW}", 1),
        (f"---{FIRST}", 1),
        (f"{FIRST}--- !!map\n{SECOND}", 5),
        (f"# A note.\n%YAML 1.1\n---\n{FIRST}", 2),
        (f"{FIRST}--- # b\n{SECOND}", None),
        (f"{FIRST}---# b\n{SECOND}", None),
        (f"{FIRST}--- \t\r\n{SECOND}", None),
        (f"{FIRST}  annotations:\n    a: |\n      --- text\n", None),
    ],
)
def test_a_plain_file_is_refused_where_kubectl_refuses_it(text, line):
    assert invalid({"a.yaml": text}) == ([("yaml/invalid", "a.yaml", line)] if line else [])
    command = [require("kubectl"), "label", "--local", "-f", "-", "a=b", "-o", "name"]
    done = subprocess.run(command, input=text.encode(), env={"KUBECONFIG": os.devnull}, capture_output=True)
    assert bool(done.returncode) == bool(line)


def test_kustomize_spares_only_the_first_line():
    require("kustomize")
    base = {"app/kustomization.yaml": "resources: [a.yaml]\n", "app/a.yaml": FIRST}

    assert invalid({**base, "app/a.yaml": f"--- {FLOW}"}, base) == []
    assert invalid({**base, "app/a.yaml": f"{FIRST}--- {FLOW}"}, base) == [("yaml/invalid", "app/a.yaml", 5)]


def test_helm_forgives_a_template():
    require("helm")

    assert invalid({**CHART, "chart/templates/a.yaml": f"{FIRST}--- {FLOW}"}, CHART) == []
