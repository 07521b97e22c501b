"""Reads the CRDs of a chart's template without rendering it, where no action can change their versions."""

import re

from rules.lib.apiserver.definition import Definition, definitions, is_crd
from rules.lib.kube.source import SourceFile
from rules.lib.openapi.schema import entries
from rules.lib.yaml.fields import dig

_ACTION = r"\{\{(?:(?!\}\}).){0,2000}\}\}"
_CONTROL = r"\{\{-?\s*(?:if|with|end|else|/\*|\$\w+ :?=)"
_UNKNOWN = "unknown-until-rendered"


def definitions_in_template(file: SourceFile) -> list[Definition] | None:
    """None where the text does not show them all as they are installed."""
    if _has_actions_among_versions(file.text):
        return None
    text = re.sub(rf"(?ms)^[ \t]*(?:{_ACTION}[ \t]*)+\r?$", "", file.text)
    plain = SourceFile(file.path, re.sub(_ACTION, _UNKNOWN, text))
    crds = [resource for resource in plain.resources if is_crd(resource)]
    decisive = ("group", "names", "scope", "versions", "version", "validation")
    is_open = any(_UNKNOWN in crd.name or any(_is_open(dig(crd.data, "spec", key)) for key in decisive) for crd in crds)
    found = definitions(crds)
    is_whole = len({each.name for each in found}) == len(crds) > 0
    return found if is_whole and not (plain.parsed.problem or is_open) else None


def _has_actions_among_versions(text: str) -> bool:
    """On a line of their own. After the last version, those that write nothing are harmless."""
    depth, after_action = None, False
    for line in text.splitlines():
        content = line.lstrip()
        indent = len(line) - len(content)
        if depth is None:
            if indent <= 4 and content.rstrip() in ("versions:", "validation:"):
                depth, after_action = indent, False
        elif content.startswith("{{") and content.rstrip().endswith("}}") and not re.match(r'\{\{-? ?["`]', content):
            if not re.match(_CONTROL, content):
                return True
            after_action = True
        elif indent > depth or (indent == depth and content.startswith("- ")):
            if after_action and content:
                return True
        elif content and not content.startswith("#"):
            depth = None
    return False


def _is_open(value: object) -> bool:
    if isinstance(value, str):
        return _UNKNOWN in value
    return any(
        _is_open(key) or _is_open(item)
        for key, item in entries(value)
        if not (key == "description" and isinstance(item, str))
    )
