import json
import os
import subprocess
from random import Random

import pytest

from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import MAX_DEPTH, parse
from tests.programs import require
from tests.rules.lib.yaml.documents import fields_of, random_document, written

SCALARS = {
    "y": True,
    "No": False,
    "on": True,
    "OFF": False,
    "yEs": "yEs",
    "~": None,
    "": None,
    "Null": None,
    "0644": 420,
    "0o644": 420,
    "089": 89,
    "0x1F": 31,
    "0b11": 3,
    "1_000": 1000,
    "+1": 1,
    "-0": 0,
    "1e3": 1000,
    "1.0": 1,
    "1.5": 1.5,
    ".5": 0.5,
    "1.2.3": "1.2.3",
    "1e999": "1e999",
    "0x": "0x",
    "1:30": "1:30",
    "2024-01-02": "2024-01-02",
    "=": "=",
    "<<": "<<",
    "-x": "-x",
    "'1'": "1",
    "!!str 1": "1",
    "!custom text": "text",
    '!!int "7"': 7,
    '"\\u00e9"': "é",
}
STRUCTURES = {
    "{on: 1, 2: b}": {"true": 1, "2": "b"},
    "{a: 1, a: 2}": {"a": 2},
    "{a: &x 1, b: &x 2, c: *x}": {"a": 1, "b": 2, "c": 2},
    "{s: &s {a: 1}, m: {a: 0, <<: *s}}": {"s": {"a": 1}, "m": {"a": 1}},
    "{s: &s {a: 1}, m: {<<: *s, a: 2}}": {"s": {"a": 1}, "m": {"a": 2}},
    "{m: {!!merge <<: {a: 1}, b: 2}}": {"m": {"a": 1, "b": 2}},
    "{m: {!!merge '<<': {a: 1}}}": {"m": {"a": 1}},
    "{m: {'<<': 1}}": {"m": {"<<": 1}},
    "{m: {!!str <<: 1}}": {"m": {"<<": 1}},
    "{m: {<<: [{a: 1}, {a: 2, b: 2}]}}": {"m": {"a": 1, "b": 2}},
}


@pytest.mark.parametrize(("text", "value"), [*SCALARS.items(), *STRUCTURES.items()])
def test_value(text, value):
    assert json.dumps(parse(f"key: {text}\n").documents[0].data["key"]) == json.dumps(value)


def test_kubectl_reads_the_same_values():
    entries = "".join(f"  k{index}: {text}\n" for index, text in enumerate([*SCALARS, *STRUCTURES]))
    text = f"apiVersion: example.com/v1\nkind: Thing\nmetadata: {{name: a}}\nspec:\n{entries}"
    command = [require("kubectl"), "label", "--local", "-f", "-", "a=b", "-o", "json"]
    done = subprocess.run(
        command, input=text, env={"KUBECONFIG": os.devnull}, capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout)["spec"] == parse(text).documents[0].data["spec"]


def test_random_documents_read_back_with_every_key_on_its_line():
    checked = 0
    for seed in range(200):
        random = Random(seed)
        data = random_document(random)
        file = SourceFile("a.yaml", written(random, data)[0])
        (document,) = file.documents
        assert document.data == data, seed
        for field, _ in fields_of(data):
            if field and field[-1] in ("name", "image", "spec"):
                assert field[-1] in file.lines(file.location(*document.span(field)).line), seed
                checked += 1
    assert checked > 100


def test_lines_are_counted_as_git_counts_them():
    file = SourceFile("a.yaml", '\ufeffa: "x\u2028y\x85z 日本"\r\nb:\r\n  c: |\r\n    text\r\n\r\n  # later\r\nd: 1')
    places = [file.location(*file.documents[0].span(field))[1:] for field in [("b",), ("b", "c"), ("d",), ("b", "x")]]
    assert places == [(2, 4), (3, 4), (7, 7), (2, 4)]


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("---\n---\n# only a comment\n---\na: 1\n...\n", [{"a": 1}]),
        ("a: 1\n---\n\ufeffb: 2\n", [{"a": 1}, {"b": 2}]),
        ("a: 1\r\n---\r\n\ufeffb: 2\r\nc: 3\r\n", [{"a": 1}, {"b": 2, "c": 3}]),
        ('{"a": "\\ud83d\\ude00 x", "b": 1}', [{"a": "😀 x", "b": 1}]),
        ('{"\\ud83d\\ude00": 1}', [{"😀": 1}]),
        ('{\n\t"a": "\\/",\n\t"b": 1\n}', [{"a": "/", "b": 1}]),
        ("a:\t1  # caf\ufffd\n", [{"a": 1}]),
    ],
)
def test_what_kubectl_accepts_is_read(text, data):
    assert [document.data for document in parse(text).documents] == data


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a:\n\tb: 1\n", 2),
        ("a: 1\nb: c: d\n", 2),
        ("a: &x 1\n---\nb: *x\n", 3),
        ("a: &x [*x]\n", 1),
        ("a: 1\nb: .inf\n", 2),
        ('a: "open\nb: 1\nc: 2\n', 1),
        ("é: 1\nb: \x01\n", 2),
        ("a: {{ x }}\n", 1),
        ("<<: 1\n", 1),
        ('{\n  "a": 1,\n  "b": 2\n  "c": 3\n}\n', 4),
    ],
)
def test_a_fault_is_placed_on_its_line(text, line):
    file = SourceFile("a.yaml", text)
    assert not file.parsed.problem.past_limit
    assert file.line_of(file.parsed.problem.offset) == line


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        "a: &a [x, x]\n"
        + "".join(
            f"k{n}: &a [{', '.join(['*a'] * 9)}]\n".replace("&a", f"&a{n + 1}").replace("*a", f"*a{n or ''}")
            for n in range(9)
        ),
        "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(MAX_DEPTH + 1)),
        "a: &a " + "x" * 100_000 + "\nb: [" + "*a, " * 10_000 + "]\n",
        '{"a": 1}\n{"b": 2}\n',
    ],
    ids=["depth", "aliases", "depth through aliases", "a long string repeated", "JSON stream"],
)
def test_a_file_past_a_limit_is_refused(text):
    assert parse(text).problem.past_limit


def test_objects_are_found_in_lists_and_templates_and_nowhere_else():
    pod = {"apiVersion": "v1", "kind": "Pod"}
    documents = [
        {"apiVersion": "v1", "kind": "List", "items": [pod, 3]},
        {"apiVersion": "template.openshift.io/v1", "kind": "Template", "objects": [pod]},
        {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"},
        {"apiVersion": 1, "kind": "Datasource"},
        {"jobs": [pod]},
        "text",
    ]
    file = SourceFile("a.yaml", "\n---\n".join(map(json.dumps, documents)))
    assert [resource.kind for resource in file.resources] == ["Pod", "Template", "Pod"]
