"""Recognises the content of one set of invented values in what a chart prints."""

import re
from functools import cached_property
from typing import Any

from bot.render.helm.values import last_key
from bot.render.helm.walking import nodes, scalars
from rules.engine.invented import Invented
from rules.lib.yaml.document import parse


class MadeUp:
    """Make one for each set, which may be large and show a thousand findings."""

    def __init__(self, invented: Invented) -> None:
        self.invented = invented
        self.settings = [each for each in invented.settings if each.path]
        self.fills = [each for each in self.settings if each.kind in ("fill", "guess")]

    def is_in(self, data: Any) -> bool:
        for path, value in nodes(data):
            key, text = last_key(path), "" if isinstance(value, dict | list) else str(value)
            if self.is_quoted_in(key) or self.is_quoted_in(text):
                return True
            if text and ((key, value) in self._leaves or ("", text) in self._leaves):
                return True
        return False

    def is_quoted_in(self, text: str) -> bool:
        return _is_telling(text) and any(word in text for word in self._words)

    def has_key(self, key: str) -> bool:
        """Else a helper or a default wrote it, whatever it holds."""
        return key in self._steps or self.is_in(key)

    @cached_property
    def keys(self) -> set[str | int]:
        """Those inside the values."""
        return {path[-1] for each in self.fills for path, _ in nodes(_read(each.value)) if path}

    @cached_property
    def parts(self) -> list[Any]:
        return [part for each in self.fills for path, part in nodes(_read(each.value)) if path]

    @cached_property
    def _steps(self) -> set[str | int]:
        return {step for it in self.settings for path, _ in nodes(_read(it.value)) for step in (*it.path, *path)}

    @cached_property
    def _words(self) -> set[str]:
        """Those that can be recognised inside other text."""
        parts = (part for each in self.fills for path, value in scalars(each.value) for part in (*path, value))
        words = (word for part in parts if isinstance(part, str) for word in re.findall(r"[^\s\"',{}\[\]]+", part))
        return {word.removesuffix(":") for word in words if _is_telling(word)}

    @cached_property
    def _leaves(self) -> set[tuple[str, Any]]:
        """Each made-up scalar under its own key, and under any key if a template may have printed it by itself."""
        found = [(last_key(path), value) for each in self.fills for path, value in scalars(_read(each.value))]
        found += [(last_key(each.path), each.value) for each in self.settings if isinstance(each.value, str | int)]
        return {*found, *(("", str(value)) for _, value in found if not isinstance(value, bool))}


def _is_telling(text: str) -> bool:
    return "my-" in text or "example" in text


def _read(value: Any) -> Any:
    """Text that goes into the output as it is may be YAML."""
    documents = parse(value).documents if isinstance(value, str) and re.match(r"- |\S+:\s", value) else []
    return documents[0].data if documents else value
