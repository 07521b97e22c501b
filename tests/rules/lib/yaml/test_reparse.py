import json
import os
from random import Random

from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import parse
from rules.lib.yaml.edits import Set
from rules.lib.yaml.reparse import parse_with_repeats, reparse
from rules.lib.yaml.text import apply_line_edits
from tests.rules.lib.yaml.documents import KEYS, fields_of, random_value, written
from tests.rules.lib.yaml.test_rewrite import canonical
from tests.samples import crd

NOISE = [
    "",
    "  ",
    "- ",
    "a: |",
    "a: |+",
    "# c",
    "x: &x 1",
    "y: *x",
    "z: {",
    "}",
    'q: "',
    "name: again",
    "---",
    "<<: {m: 1}",
]


def as_read(parsed):
    return parsed.problem, [
        (canonical(it.data), len(it.duplicates), [it.span(field) for field, _ in fields_of(it.data)])
        for it in parsed.documents
    ]


def changed(random, text):
    lines = text.split("\n")
    for _ in range(random.randrange(3)):
        index = random.randrange(len(lines))
        margin = " " * (len(lines[index]) - len(lines[index].lstrip()))
        lines[index : index + random.randrange(2)] = [margin + random.choice([*NOISE, *["new: 1"] * 10])]
    return "\n".join(lines)


def test_borrowing_gives_what_parsing_gives_whatever_the_change():
    borrowed = 0
    for seed in range(int(os.environ.get("TRIALS", "150"))):
        random = Random(seed)
        text = written(random, {key: {"in": random_value(random, 3)} for key in KEYS[:5]})[0].lstrip("\ufeff")
        known = parse(text)
        for _ in range(2):  # The second time, it borrows what was borrowed.
            known_text, text = text, changed(random, text)
            known_ids = {
                id(value) for it in known.documents for _, value in fields_of(it.data) if isinstance(value, dict)
            }
            known = reparse(text, known_text, known, smallest=random.choice([5, 40]))
            assert as_read(known) == as_read(parse(text)), seed
            borrowed += any(id(value) in known_ids for it in known.documents for _, value in fields_of(it.data))
    assert borrowed > 50


def test_reading_repeats_once_gives_what_parsing_gives():
    shared = 0
    for seed in range(int(os.environ.get("TRIALS", "150"))):
        random = Random(seed)
        inner = json.dumps({"items": {"name": random_value(random, 2), "spec": {"properties": {"zone": 1}}}})
        text = changed(random, written(random, {key: json.loads(inner) for key in KEYS[:8]})[0].lstrip("\ufeff"))
        read = parse_with_repeats(text, smallest=5)
        assert as_read(read) == as_read(parse(text)), seed
        mappings = [id(value) for it in read.documents for _, value in fields_of(it.data) if isinstance(value, dict)]
        shared += len(set(mappings)) < len(mappings)
    assert shared > 30


def test_a_borrowed_mapping_is_edited_where_it_now_stands():
    text = crd(*(f"field{index}" for index in range(2000)))
    old = SourceFile("crd.yaml", text)
    new = SourceFile("crd.yaml", text.replace("  scope:", "  # moved\n  scope:"), relatives=[old])
    schema = ("spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec", "properties", "field7", "type")
    assert (
        old.documents[0].data["spec"]["versions"][0]["schema"] is new.documents[0].data["spec"]["versions"][0]["schema"]
    )

    (patch,) = new.resources[0].origin.patches([Set(schema, "integer")])

    assert apply_line_edits(new.text.encode(), patch).decode() == new.text.replace(
        "field7:\n                type: string", "field7:\n                type: integer"
    )


def test_the_text_that_proved_an_edit_is_not_read_again():
    file = SourceFile("crd.yaml", crd(*(f"field{index}" for index in range(2000))))
    text = file.text.replace("field7:", "renamed:")
    draft = file.parse_draft(text)

    old = SourceFile("crd.yaml", file.text)
    assert old.documents
    assert SourceFile("crd.yaml", text, relatives=[file, old]).parsed is draft
    other = text.replace("field8:", "other:")
    assert as_read(SourceFile("crd.yaml", other, relatives=[file]).parsed) == as_read(parse(other))
