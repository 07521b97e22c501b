"""What a Dockerfile's last stage is based on and runs as, with every `ARG` at its default."""

import json
import re
from collections.abc import Iterable
from copy import copy

from rules.lib.images.instructions import Instruction, Variables, expand, instructions
from rules.lib.images.reference import NONROOT_UID, Reference, User, needs_shell
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.text import Location, Patch, TextFile

MOST_VARIABLES = 1000  # In a stage. Each later stage copies them.
_RAISES_PRIVILEGES = lazy_pattern(
    r"\b(setcap|sudo|sudoers|doas)\b|\bchmod[ =](-\w+ )*([ugoa]*\+[rwx]*s|0?[2467][0-7]{3})\b"
)


class _Stage:
    def __init__(self, base: Reference | None, base_at: Instruction, user: User | None, user_at: Instruction) -> None:
        self.base = base  # The outside image, also through earlier stages.
        self.base_at = base_at  # Its `FROM`, or the `ARG` that holds the tag.
        self.user = user
        self.user_at = user_at  # Its `USER`, or the `FROM` that it has its user from.
        self.variables: dict[str, str | None] = {}
        self.environment: frozenset[str] = frozenset()  # The variables from `ENV`, which no `ARG` overrides.
        self.needs_shell = False

    def continued(self) -> "_Stage":
        stage = copy(self)
        stage.variables = dict(self.variables)
        return stage


class Dockerfile:
    """`base` and `user` are None where the file does not decide them."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self.path = file.path
        stage = _last_stage(instructions(file.text))
        self.base, self.user, self.needs_shell = stage.base, stage.user, stage.needs_shell
        self.base_location = Location(file.path, stage.base_at.line, stage.base_at.end_line)
        self.user_location = Location(file.path, stage.user_at.line, stage.user_at.end_line)

    @property
    def raises_privileges(self) -> bool:
        """Whether any stage may set up a program that gains rights when it starts."""
        return any(_RAISES_PRIVILEGES.search(step.arguments) for step in instructions(self._file.text))

    def with_numeric_user(self) -> Patch:
        """Only `nonroot` has a known number, unless the file makes a user of its own."""
        if self.user != User("nonroot") or re.search("useradd|adduser", self._file.text):
            return ()
        return self._replaced(self.user_location, r"""(?<![\w${-])nonroot(?=[\s:"']|$)""", NONROOT_UID)

    def with_base_tag(self, tag: str) -> Patch:
        """Nothing where a digest pins the image, or the tag is put together from parts."""
        if self.base is None or self.base.digest:
            return ()
        return self._replaced(self.base_location, _tag_pattern(self.base), tag)

    def _replaced(self, where: Location, pattern: str, replacement: str) -> Patch:
        text, count = re.subn(pattern, lambda _: replacement, self._file.lines(where.line, where.end_line))
        return (self._file.replace_lines(where.line, where.end_line, text),) if count else ()


def _last_stage(steps: Iterable[Instruction]) -> _Stage:
    nowhere = Instruction("", "", 1, 1)
    stage = preamble = _Stage(None, nowhere, None, nowhere)
    named: dict[str, _Stage] = {}
    arguments: dict[str, Instruction] = {}
    for step in steps:
        words = step.words
        if not words:
            continue
        if step.keyword == "FROM":
            stage = _started(step, expand(words[0], preamble.variables), named, arguments)
            if len(words) == 3 and words[1].lower() == "as":
                named[words[2].lower()] = stage
        elif step.keyword == "USER" and stage is not preamble:
            user = expand(words[0], stage.variables)
            name = (user or "").partition(":")[0]
            stage.user, stage.user_at = User(name) if name else None, step
        elif step.keyword in ("ARG", "ENV"):
            _declare(step, stage, preamble.variables)
            if stage is preamble and len(words) == 1:
                arguments[words[0].partition("=")[0]] = step
        elif step.keyword in ("RUN", "CMD", "ENTRYPOINT"):
            stage.needs_shell = stage.needs_shell or _runs_in_shell(step)
    return stage


def _started(
    step: Instruction, image: str | None, named: dict[str, _Stage], arguments: dict[str, Instruction]
) -> _Stage:
    if image and (parent := named.get(image.lower())):
        return parent.continued()
    base = Reference.parse(image) if image else None
    if base is None:
        return _Stage(None, step, None, step)
    used = (arguments[name] for name in re.findall(r"\$\{?(\w+)", step.arguments) if name in arguments)
    tag_at = next((each for each in (step, *used) if re.search(_tag_pattern(base), each.arguments)), step)
    return _Stage(base, tag_at, base.user, step)


def _tag_pattern(image: Reference) -> str:
    return rf"""(?<=[:="']){re.escape(image.tag)}(?![\w.}}-])"""


def _declare(step: Instruction, stage: _Stage, preamble: Variables) -> None:
    words = step.words
    if step.keyword == "ENV" and "=" not in words[0]:
        words = [f"{words[0]}={' '.join(words[1:])}"]
    declared: dict[str, str | None] = {}
    for name, equals, default in (word.partition("=") for word in words):
        if step.keyword == "ENV" or name not in stage.environment:
            inherited = preamble.get(name, stage.variables.get(name))
            declared[name] = expand(default, stage.variables) if equals else inherited
    if len(stage.variables) + len(declared) > MOST_VARIABLES:
        stage.variables.clear()  # Unknown is a safe answer, and a stale value is not.
        stage.environment = frozenset()
    else:
        stage.variables.update(declared)
        stage.environment |= declared.keys() if step.keyword == "ENV" else set()


def _runs_in_shell(step: Instruction) -> bool:
    if not step.arguments.startswith("["):
        return True
    try:
        command = [str(word) for word in json.loads(step.arguments)]
    except (ValueError, RecursionError):
        return True
    # A `CMD` may hold only the arguments of the entry point.
    return needs_shell(command) and not (step.keyword == "CMD" and command[0].startswith("-"))
