"""What the API server makes of a write."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from rules.lib.openapi.wording import quoted
from rules.lib.yaml.fields import FieldPath, dotted, string_at


class Problem(NamedTuple):
    field: FieldPath
    text: str  # The server's line. For what is undecided, the reason.
    schema_field: FieldPath = ()  # The keyword behind it.


class Outcome(NamedTuple):
    stored: Any
    pruned: list[FieldPath]  # Unknown fields: a warning, or a refusal under strict validation.
    errors: list[Problem]
    undecided: list[Problem]  # Checks that the model could not carry out.
    lost: list[FieldPath]  # Dropped without a word, because the storage version lacks them.

    @property
    def verdict(self) -> Literal["accepted", "refused", "undecided"]:
        return "refused" if self.errors else "undecided" if self.undecided else "accepted"

    @property
    def intact(self) -> bool:
        return not (self.errors or self.undecided or self.pruned or self.lost)


def refusal(resource: dict[str, Any], problems: Sequence[Problem]) -> str:
    """As kubectl prints it."""
    heading = f"The {string_at(resource, 'kind')} {quoted(string_at(resource, 'metadata', 'name'))} is invalid:"
    texts = list(dict.fromkeys(problem.text for problem in problems))
    return f"{heading} {texts[0]}" if len(texts) == 1 else "\n* ".join([heading, *texts])


def no_matches(resource: dict[str, Any]) -> str:
    """What kubectl makes of a kind or version that is not served."""
    kind, api_version = (quoted(string_at(resource, key)) for key in ("kind", "apiVersion"))
    return f"no matches for kind {kind} in version {api_version}"


def unknown_fields(fields: Iterable[FieldPath]) -> str:
    return "strict decoding error: " + ", ".join(sorted(f"unknown field {quoted(dotted(field))}" for field in fields))
