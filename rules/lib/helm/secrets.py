"""Tells the passwords, tokens and keys among a chart's values, and hides them wherever they are repeated."""

import json
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from rules.lib.patterns import lazy_pattern

HIDDEN = "(hidden)"
_ENDINGS = (
    r"pass(?:word|wd|phrase)?s?|pwd|secrets?|tokens?|credentials?|creds|salt|dsn|authorization|dockerconfigjson"
    r"|connection[-_]?string|webhook(?:[-_]?url)?"
    r"|(?:api|app|access|account|secret|private|client|license|master|shared|signing|encryption|auth|tls)[-_.]?keys?"
)
_SECRET_NAME = lazy_pattern(rf"(?i)(?:{_ENDINGS})(?:[-_]?(?:value|hash|base64|b64|json|data))?$")
_NAMES_A_SECRET = lazy_pattern(r"(?i)existing|pull[-_]?secret|env[-_]?from")
_REFERS = lazy_pattern(r"(?i)(?:name|^key|namespace|path|^kind|^type|^enabled|^create)$")
# In any text: a setting with such a name, the password of a URL, a private key, a token with its issuer's prefix.
_WITHIN = lazy_pattern(
    rf"""(?i:(?<!pull)(?<!existing)(?:{_ENDINGS})["']?[ \t]?[:=][ \t]{{0,9}}(?:["']?(?:bearer|basic) )?)"""
    r"""(?:"([^"\n]{1,999})"|'([^'\n]{1,999})'|([^\s"'{\[|>&*#$][^\s"',;&}]{0,999}))"""
    r"|://[^\s/:@]{0,99}:([^\s/@]{1,999})@"
    r"|PRIVATE KEY-----([^-]++)"
    r"|\b((?:gh[pousr]_|github_pat_|glpat-|xox[abps]-|sk-|sk_live_|AKIA|AIza|eyJ)[\w.-]{16,})"
    r"|hooks\.slack\.com/services/([\w/]+)"
)
_UNSET = lazy_pattern(r"(?i)true|false|null|none|~|.*(?:\{\{|\$[{(]).*")
_SHORTEST = 4  # Of a secret that is recognised inside other text.
_START = 8  # Characters by which one that was cut short is recognised.


class Secrets:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts = frozenset(texts)

    def hidden(self, data: Any) -> Any:
        """Values, with the same keys."""
        if not self.texts or isinstance(data, bool | None):
            return data
        if isinstance(data, dict):
            return {key: self.hidden(value) for key, value in data.items()}
        if isinstance(data, list):
            return list(map(self.hidden, data))
        if str(data).strip() in self.texts:
            return HIDDEN
        return self._anywhere.sub(HIDDEN, data) if isinstance(data, str) else data

    def hidden_in_prose(self, text: str) -> str:
        """A password that is a plain word, such as `postgres`, is taken for one only between quotes."""

        def replacement(found: re.Match[str]) -> str:
            is_word = found[0].isalpha() and found[0].islower() and len(found[0]) <= 12
            return found[0] if is_word and text[: found.start()][-1:] not in ('"', "'") else HIDDEN

        return self._anywhere.sub(replacement, text) if self.texts else text

    @cached_property
    def _anywhere(self) -> re.Pattern[str]:
        forms = {form for text in self.texts for form in _forms(text) if len(form) >= _SHORTEST}
        whole = "|".join(map(re.escape, sorted(forms, key=lambda form: (-len(form), form)))) or "(?!)"
        starts = "|".join(sorted({re.escape(form[:_START]) for form in forms if len(form) > _START})) or "(?!)"
        return re.compile(rf"(?<![A-Za-z0-9])(?:(?:{whole})(?![A-Za-z0-9])|(?:{starts})\S{{0,999}}?(?= ?…))")


def secrets_in(values: Any, objects: Iterable[Any] = (), by_flow: bool = True) -> Secrets:
    """Those that are named or shaped like one, and `by_flow` those that only a Secret among the `objects` holds."""
    found, names = set(_suspects(values)), set()
    kept: list[str] = []
    shown: list[str] = []
    for data in objects if found or by_flow else ():
        if not isinstance(data, dict) or data.get("kind") == "CustomResourceDefinition":
            continue
        for part, value in data.items():
            is_kept = data.get("kind") == "Secret" and part in ("data", "stringData")
            for key, text in _scalars(value):
                (kept if is_kept else shown).append(_decoded(text) if is_kept and part == "data" else text)
                names.update([text] * bool(not is_kept and _REFERS.search(key)))
    if kept and by_flow:
        in_secrets, in_clear = "\n".join(kept), "\n".join(shown)
        texts = {text for _, text in _scalars(values) if len(text) >= _SHORTEST}
        found.update(text for text in texts if text in in_secrets and text not in in_clear)
    return Secrets(text for text in found - names if text and not _UNSET.fullmatch(text))


def _suspects(value: Any, name: str = "", is_secret: bool = False) -> Iterator[str]:
    """All below a secret's name is secret, but for what only says where it is kept."""
    is_named = bool(_SECRET_NAME.search(name))
    if is_named or is_secret:
        is_secret = not _NAMES_A_SECRET.search(name) and (is_named or not _REFERS.search(name))
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _suspects(each, str(value.get("name", key) if key == "value" else key), is_secret)
    elif isinstance(value, list):
        for before, each in zip([None, *value], value, strict=False):
            is_option = isinstance(before, str) and before.startswith("-") and not str(each).startswith("-")
            yield from _suspects(each, str(before) if is_option else "", is_secret)
    elif isinstance(value, str):
        yield from [value.strip()] * is_secret
        yield from _within(value)
    elif is_secret and is_named and len(str(value)) >= _SHORTEST:
        yield str(value)


@lru_cache(maxsize=4096)
def _within(text: str) -> tuple[str, ...]:
    """Slow on the long texts of inline values, which each side and environment repeats."""
    return tuple(part.strip() for found in _WITHIN.finditer(text) for part in found.groups() if part)


def _scalars(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _scalars(each, str(name))
    elif isinstance(value, list):
        for each in value:
            yield from _scalars(each, key)
    elif isinstance(value, str):
        yield key, value.strip()


def _decoded(text: str) -> str:
    """With the text itself, since a value may be given encoded."""
    try:
        return f"{text}\n{a2b_base64(text).decode(errors='replace')}"
    except ValueError:
        return text


def _forms(text: str) -> set[str]:
    """As it is printed in JSON, in a Secret, or line by line."""
    encoded = b2a_base64(text.encode(errors="replace"), newline=False).decode()
    lines = (line for line in map(str.strip, text.splitlines()) if len(line) > 2 * _START)
    return {text, json.dumps(text)[1:-1], *[encoded] * (len(text) >= _SHORTEST), *lines}
