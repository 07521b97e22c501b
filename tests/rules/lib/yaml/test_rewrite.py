import json
import os
from random import Random

import pytest
import yaml

from rules.lib.kube.source import SourceFile
from rules.lib.yaml.edits import Add, EditError, Remove, Set, apply_edits
from rules.lib.yaml.rewrite import rewrite
from rules.lib.yaml.text import apply_line_edits
from tests.rules.lib.yaml.documents import random_document, random_edits, written


def edited(text, *edits, document=0):
    file = SourceFile("a.yaml", text)
    return apply_line_edits(text.encode(), rewrite(file, file.documents[document], edits)).decode()


def canonical(data):
    return json.dumps(data, sort_keys=True)


def test_random_edits_give_the_edited_data_in_any_style():
    for seed in range(int(os.environ.get("TRIALS", "400"))):
        random = Random(seed)
        data = random_document(random)
        text, is_json = written(random, data)
        edits = random_edits(random, data)
        wanted = apply_edits(data, edits)
        if canonical(wanted) == canonical(data):
            continue

        try:
            result = edited(text, *edits)
        except EditError as error:
            pytest.fail(f"seed {seed}: {error}\n{text}\n{edits}")

        read = json.loads(result.removeprefix("\ufeff")) if is_json else yaml.safe_load(result)
        assert canonical(read) == canonical(wanted), seed
        assert result.startswith("\ufeff") == text.startswith("\ufeff"), seed
        if "\n" in text:
            assert result.count("\r\n") == (result.count("\n") if "\r\n" in text else 0), seed
        if all(isinstance(edit, Add) or edit.field[-1] in ("new", "er") for edit in edits):
            assert result.count("# note") == text.count("# note"), seed


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ("a: 1  # why\nb: 2\n", [Set(("a",), 5)], "a: 5  # why\nb: 2\n"),
        ("a: 'x'\nb: \"y\"\n", [Set(("a",), "p"), Set(("b",), "q")], "a: 'p'\nb: \"q\"\n"),
        ("a: x\n", [Set(("a",), "on")], 'a: "on"\n'),
        ("a: &n 1\nb: 2\n", [Set(("a",), 3)], "a: &n 3\nb: 2\n"),
        ("a:\nb: 2\n", [Set(("a", "c"), 1)], "a:\n  c: 1\nb: 2\n"),
        ("a: {}  # none yet\nb: 2\n", [Set(("a", "c"), [1])], "a:  # none yet\n  c:\n    - 1\nb: 2\n"),
        ("a:  # ids\n  c: 1\nb: 2\n", [Remove(("a", "c"))], "a: {}  # ids\nb: 2\n"),
        ("l:\n- a: 1\n  # on b\n  b: 2\n", [Remove(("l", 0, "a"))], "l:\n  # on b\n- b: 2\n"),
        ("l:\n- a: 1\n  b: 2\n", [Remove(("l", 0, "a")), Set(("l", 0, "c"), 3)], "l:\n- c: 3\n  b: 2\n"),
        (
            "l:\n- 1\nm:\n    k: 1\n",
            [Set(("m", "n", "o"), [2])],
            "l:\n- 1\nm:\n    k: 1\n    n:\n        o:\n        - 2\n".replace(" n:", ' "n":'),
        ),
        ("l:\n  - 1\n  - 2\n  - 3\n", [Remove(("l", 0)), Remove(("l", 2))], "l:\n  - 2\n"),
        ("m: {a: 1, b: 2, c: 3}\n", [Remove(("m", "b"))], "m: {a: 1, c: 3}\n"),
        ("m: { a: 1, b: 2 }\n", [Remove(("m", "b"))], "m: { a: 1 }\n"),
        ("m: [a]\n", [Add(("m",), "b,c")], 'm: [a, "b,c"]\n'),
        ("a: 1\nc: 3\nd: 4\n", [Set(("b",), 2)], "a: 1\nb: 2\nc: 3\nd: 4\n"),
        ("a: 1\r\nb: 2", [Set(("c",), 3)], "a: 1\r\nb: 2\r\nc: 3"),
        ("a: 1\r\nb: 2\r", [Set(("c",), 3)], "a: 1\r\nb: 2\r\nc: 3\r"),
        ("a: 1\nb: |\n  text", [Set(("c",), 3)], "a: 1\nc: 3\nb: |\n  text"),
        ("a: |+\n  text\n\nb: 1\n", [Remove(("b",)), Set(("c",), 2)], "a: |+\n  text\n\nc: 2\n"),
        ("\ufeffa: 1\nb: 2\n", [Remove(("a",))], "\ufeffb: 2\n"),
        ('{\n  "a": 1,\n  "b": 2\n}\n', [Remove(("b",))], '{\n  "a": 1\n}\n'),
        ('{\n  "a": 1\n}\n', [Set(("b", "c"), "d")], '{\n  "a": 1,\n  "b": {\n    "c": "d"\n  }\n}\n'),
        ("a: &s\n  u: 1\n  v: 2\nb: *s\n", [Remove(("b", "u"))], "a: &s\n  v: 2\nb: *s\n"),
        ("a: &s\n  u: 1\n  v: 2\nb:\n  <<: *s\n", [Remove(("b", "u"))], "a: &s\n  v: 2\nb:\n  <<: *s\n"),
        ("a: &s\n  u: 1\nb:\n  <<: *s\n", [Set(("b", "w"), 2)], "a: &s\n  u: 1\nb:\n  <<: *s\n  w: 2\n"),
        ("a: &s\n  u: 1\nb:\n  <<: *s\n", [Remove(("b", "u")), Set(("b", "w"), 2)], "a: &s {}\nb:\n  <<: *s\n  w: 2\n"),
        ("a: &e {}\nb: *e\n", [Set(("b", "u"), 1)], "a: &e {}\nb:\n  u: 1\n"),
        ("a: &s\n  u: 1\nb: *s\n", [Remove(("a", "u"))], "a: &s {}\nb: *s\n"),
    ],
)
def test_edit(before, edits, after):
    assert edited(before, *edits) == after


def test_a_moved_value_is_a_renamed_key():
    file = SourceFile("a.yaml", "old:  # kept\n- one\nz: 1\n")
    document = file.documents[0]
    (edit,) = rewrite(file, document, [Remove(("old",)), Set(("new",), document.data["old"])])
    assert (edit.line, edit.end_line, edit.text) == (1, 1, "new:  # kept\n")


def test_an_insertion_repeats_only_the_line_above():
    file = SourceFile("a.yaml", "a:\n  b: 1\nc: 2\n")
    (edit,) = rewrite(file, file.documents[0], [Set(("a", "d"), 3)])
    assert (edit.line, edit.end_line, edit.text) == (2, 2, "  b: 1\n  d: 3\n")


def test_other_documents_stay_as_they_are():
    text = "a: 1\n---\n# two\nb: 2\n---\nc: 3\n"
    assert edited(text, Set(("d",), 4), document=1) == "a: 1\n---\n# two\nb: 2\nd: 4\n---\nc: 3\n"
    assert edited(text, Remove(()), document=1) == "a: 1\n---\nc: 3\n"


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        ("a: 1\na: 2\nb: 3\n", Remove(("a",))),  # The first value would come back.
        ("a: &s 1\nb: *s\n", Remove(("a",))),  # The alias would dangle.
        ("a: &s 1\nb: *s\n", Set(("a",), 2)),  # Another field would change.
        ("a: 1\nb: 2\r---\nc: 3\n", Remove(("b",))),  # The `---` would go with the line.
        ("? a\n...\n", Remove(("a",))),  # The key's empty value reaches to the marker.
        ("a: text\n", Set(("a", "b"), 1)),
        ("a: [1]\n", Set(("a", 3), 1)),
        ("a: 1\n", Set(("a",), 1)),
    ],
)
def test_an_edit_that_cannot_be_written_is_refused(text, edit):
    with pytest.raises(EditError):
        edited(text, edit)
