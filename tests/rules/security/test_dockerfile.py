import random

import pytest

from rules.lib.images import is_dockerfile
from rules.lib.images.dockerfile import Dockerfile
from rules.lib.yaml.text import TextFile


def read(text):
    return Dockerfile(TextFile("Dockerfile", text))


def user_of(text):
    user = read(text).user
    return user and user.name


@pytest.mark.parametrize(
    ("text", "user"),
    [
        ("FROM debian\n", None),
        ("FROM scratch\n", "0"),
        ("FROM gcr.io/distroless/base-debian12\n", "0"),
        ("FROM gcr.io/distroless/static:nonroot@sha256:00\n", "65532"),
        ("FROM gcr.io/distroless/static@sha256:00\n", None),
        ("FROM debian\nUSER 1001:root\n", "1001"),
        ("FROM debian AS a\nUSER app\nFROM debian\n", None),
        ("ARG UID=5\nFROM debian\nUSER $UID\n", None),
        ("ARG UID=5\nFROM debian\nARG UID\nUSER $UID\n", "5"),
        ("FROM debian\nARG UID\nUSER $UID\n", None),
        ("FROM debian\nARG UID\nUSER ${UID:-7}\n", "7"),
        ("FROM debian\nARG A=1\nUSER ${A:+app}\n", "app"),
        ("FROM debian\nENV UID 5\nARG UID=6\nUSER $UID\n", "5"),
        ('FROM debian\nENV A="x y" B=app\nUSER "$B"\n', "app"),
        ("FROM debian\nARG A=app\nUSER ${A%p}\n", None),
        ("# escape=`\nFROM debian\nWORKDIR C:\\\nUSER `\n  app\n", "app"),
        ("FROM debian\nUSER 5\nONBUILD USER root\n", "5"),
        ('FROM debian\nRUN echo "<<EOF" $((1<<2))\nUSER 5\n', "5"),
        ("FROM debian\nARG A=xx\n" + "ARG A=$A$A\n" * 100 + "USER $A\n", None),
    ],
)
def test_the_user_of_the_last_stage(text, user):
    assert user_of(text) == user


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *(
            (path, True)
            for path in ("Dockerfile", "a/containerfile", "web.Dockerfile", "Dockerfile.ubi", "Dockerfile-a")
        ),
        *((path, False) for path in ("Dockerfile.dockerignore", "dockerfile.go", "Dockerfile/a", "dockerfile.md")),
    ],
)
def test_names(path, expected):
    assert is_dockerfile(path) == expected


DECOYS = [
    ["# USER decoy"],
    ["# a comment does not continue \\"],
    [""],
    ["RUN echo \\", "# a comment inside", "", "USER decoy"],
    ["RUN <<EOF", "USER decoy", "FROM decoy", " EOF", "USER decoy", "EOF"],
    ["COPY <<-'A' <<\"B\" /", "\tUSER decoy", "\tA", "USER decoy", "B"],
    ['LABEL a="USER decoy"'],
]


def random_dockerfile(rng):
    """Lines, and what the last stage is based on and runs as, known from how they were made."""
    lines, stages = ["ARG SHARED=77"], []

    def write(keyword, *words):
        gap = rng.choice([" ", "\t", "  ", " \\\n  ", " \\ \n# note\n"])
        spelt = rng.choice([str.upper, str.lower, str.title])(keyword)
        lines.extend((rng.choice(["", "  "]) + gap.join([spelt, *words])).split("\n"))
        lines.extend(rng.choice(DECOYS))

    for number in range(rng.randint(1, 4)):
        bases = [("scratch", "scratch", "0"), ("debian:12", "debian", None)]
        image, base, user = rng.choice(bases + [(f"STAGE{n}", *stage) for n, stage in enumerate(stages)])
        write(
            "FROM", *rng.choice([[], ["--platform=$BUILDPLATFORM"]]), image, rng.choice(["AS", "as"]), f"stage{number}"
        )
        for _ in range(rng.randint(0, 2)):
            user = word = rng.choice(["root", "0", "app", "1001", "77"])
            if user == "77":
                write("ARG", "SHARED")
                word = "$SHARED"
            elif rng.random() < 0.5:
                write(
                    "ENV" if rng.random() < 0.5 else "ARG", rng.choice(["V{}={}", 'V{}="{}"']).format(len(lines), user)
                )
                name = next(part for line in reversed(lines) for part in line.split() if part[0] == "V").partition("=")[
                    0
                ]
                word = rng.choice(["$%s", "${%s}", '"$%s"', "${%s:-other}"]) % name
            write("USER", word + rng.choice(["", ":0", ":staff"]))
        stages.append((base, user))
    return lines, *stages[-1]


def test_how_a_dockerfile_is_written_does_not_change_what_it_builds():
    for seed in range(1000):
        rng = random.Random(seed)
        lines, base, user = random_dockerfile(rng)
        text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["", "\n"])
        dockerfile = read(text)
        assert (dockerfile.base.repository, user_of(text)) == (base, user), text
        assert lines[dockerfile.user_location.line - 1].split()[0].upper() in ("USER", "FROM"), text


def test_a_damaged_dockerfile_never_crashes():
    for seed in range(1000):
        rng = random.Random(seed)
        characters = list("\n".join([*random_dockerfile(rng)[0], 'CMD ["/web"]']))
        for _ in range(20):
            characters[rng.randrange(len(characters))] = rng.choice(["", *"\\\"'${}<:=[]\n\0²"])
        text = "".join(characters)
        dockerfile = read(text)
        assert 1 <= dockerfile.user_location.line <= dockerfile.user_location.end_line <= text.count("\n") + 1


@pytest.mark.parametrize(
    "text",
    [
        "ARG BASE=gcr.io/distroless/static:debug\nARG OTHER=debug\nFROM $BASE\n",
        'ARG TAG="debug"\nFROM gcr.io/distroless/static:${TAG}\n',
    ],
)
def test_a_tag_is_changed_in_the_argument_that_holds_it(text):
    [edit] = read(text).with_base_tag("latest")
    assert read(text).base_location.line == edit.line == 1
    assert edit.text == text.splitlines(keepends=True)[0].replace("debug", "latest")
