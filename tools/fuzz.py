"""Fuzzes what reads strangers' text. Needs `pip install atheris`.

python -m tools.fuzz reader|edits|comments [libFuzzer's options, such as -max_total_time=600]
"""

import json
import sys
import tempfile
import textwrap
import zlib
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["bot", "rules"]):
    from bot.github.commands.parsing import commands_in
    from bot.report.markdown import prose
    from bot.review.ignores import ignores_in
    from rules.lib.images.dockerfile import Dockerfile
    from rules.lib.kube.source import SourceFile
    from rules.lib.yaml.document import parse
    from rules.lib.yaml.edits import EditError, apply_edits
    from rules.lib.yaml.reparse import parse_with_repeats, reparse
    from rules.lib.yaml.rewrite import rewrite
    from rules.lib.yaml.text import apply_line_edits

from tests.rules.lib.yaml.documents import fields_of, random_document, random_edits, written
from tests.rules.lib.yaml.test_reparse import as_read, changed

ODD_YAML = ["a: &x {b: 1}\nc:\n  <<: *x\n  d: !!str 1\n---\n? e\n: |+\n  f\n\ng:\n- - h\n  - >-\n    i\n...\n"]
COMMENTS = [
    "# escape=`\nARG B=gcr.io/distroless/static:debug\nFROM $B AS a\n"
    "RUN <<E\nx\nE\nFROM a\nENV U=${V:-nonroot}\nUSER nonroot\n",
    'FROM gcr.io/distroless/base:debug-nonroot\nCMD ["sh", \\\n "-c"]\n',
    'a:  # manifest-review: ignore[x, y] z\n- b: |\n    c\n---\n# manifest-review: ignore[x]\nd: "e"\n',
    "/recheck\n> /accept a\n```\n/accept b\n```\n/accept `c` @d #1 https://e\n",
]


def read(content: bytes) -> None:
    file = SourceFile("a.yaml", content.decode(errors="replace"))
    for document in file.documents:
        for field, _ in zip(fields_of(document.data), range(200), strict=False):
            _, line, end_line = file.location(*document.span(field[0]))
            assert 1 <= line <= end_line <= file.line_count
    for resource in file.resources:
        resource.origin.locate(("spec", 0))
    if not any(document.has_anchors for document in file.documents):
        other = changed(Random(zlib.crc32(content)), file.text)
        assert as_read(reparse(other, file.text, file.parsed, smallest=3)) == as_read(parse(other))
    schema = "  items:\n" + textwrap.indent(file.text, "    ")
    repeated = changed(Random(zlib.crc32(content)), "".join(f"{key}:\n{schema}\n" for key in "abc"))
    if not any(document.has_anchors for document in parse(repeated).documents):
        assert as_read(parse_with_repeats(repeated, smallest=3)) == as_read(parse(repeated))


def edit(content: bytes) -> None:
    """An edit may be refused. One that is made gives the edited data, and leaves other documents alone."""
    file, random = SourceFile("a.yaml", content.decode(errors="replace")), Random(zlib.crc32(content))
    wanted = [document.data for document in file.documents]
    index = random.randrange(len(wanted) or 1)
    if not wanted or not isinstance(wanted[index], dict) or len(content) < len(repr(wanted)) // 20:
        return
    edits = random_edits(random, wanted[index])
    try:
        patch = rewrite(file, file.documents[index], edits)
    except EditError:
        return
    result = SourceFile("a.yaml", apply_line_edits(content, patch).decode(errors="replace"))
    got = [document.data for document in result.documents]
    assert len(got) == len(wanted)
    wanted[index] = got[index] if file.documents[index].has_anchors else apply_edits(wanted[index], edits)
    assert json.dumps(got, sort_keys=True) == json.dumps(wanted, sort_keys=True)


def read_comments(content: bytes) -> None:
    file = SourceFile("Dockerfile", content.decode(errors="replace"))
    dockerfile = Dockerfile(file)
    for patch in dockerfile.with_numeric_user(), dockerfile.with_base_tag("nonroot"):
        assert apply_line_edits(content, patch).count(b"\n") == content.count(b"\n")
    assert all(ignore.first <= ignore.line <= ignore.last for ignore in ignores_in(file))
    assert all(name in file.text.lower() for name, _ in commands_in(file.text))
    assert "\n" not in prose(file.text)


def main() -> None:
    documents = [written(random, random_document(random))[0] for random in map(Random, range(60))] + ODD_YAML
    targets = {"reader": (read, documents), "edits": (edit, documents), "comments": (read_comments, COMMENTS)}
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(__doc__)
    target, seeds = targets[sys.argv[1]]
    corpus = Path(tempfile.gettempdir(), f"manifest-review-fuzz-{sys.argv[1]}")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed.encode())
    atheris.Setup([sys.argv[0], str(corpus), "-max_len=1024", "-timeout=10", *sys.argv[2:]], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
