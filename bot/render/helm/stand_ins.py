"""Rewrites the actions whose answer would be wrong offline, or differ from run to run. No line moves."""

import json
import re
from collections.abc import Collection
from functools import lru_cache

from rules.lib.gotemplate.syntax import ACTION

HELPERS_NAME = "templates/_manifest-review.tpl"
HELPERS = """
{{- define "manifest-review.letters" }}{{ repeat (int .) "x" }}{{ end }}
{{- define "manifest-review.digits" }}{{ repeat (int .) "7" }}{{ end }}
{{- define "manifest-review.bytes" }}{{ repeat (int .) "x" | b64enc }}{{ end }}
"""

_DEFINITION = re.compile(r'define\s+"([^"\n]+)"')
_FULL_NAME = (
    "{{ $name := (.Values).nameOverride | default .Chart.Name }}"
    "{{ $usual := contains $name .Release.Name | ternary .Release.Name (print .Release.Name `-` $name) }}"
    "{{ (.Values).fullnameOverride | default $usual | trunc 63 | trimSuffix `-` }}"
)

_STEADY = {
    **dict.fromkeys(("randAlphaNum", "randAlpha", "randAscii"), "include `manifest-review.letters`"),
    "randNumeric": "include `manifest-review.digits`",
    "randBytes": "include `manifest-review.bytes`",
    "randInt": "min",
    "shuffle": "toString",
    "uuidv4": "(print `00000000-0000-4000-8000-000000000000`)",
    "now": "(toDate `2006-01-02` `2025-01-01`)",
}
_FUNCTION = rf"(?<![\w.$])(?P<function>{'|'.join(_STEADY)})\b"
_VERSION_LIST = r"(?<![\w.$)])(?P<versions>(?:\(\$?[\w.]*\)|\$\w*)?(?:\.\w+)*?\.APIVersions)\b"
_KUBE_VERSION = r"(?<![\w.$)])(?P<version>(?:\$\w*)?(?:\.\w+)*?\.KubeVersion\.(?:Git)?Version)\b"
_STRING = r""""(?:[^"\\\n]|\\.)*+"|`[^`]*+`"""
_TO_REWRITE = re.compile(f"{_STRING}|{_FUNCTION}|{_VERSION_LIST}|{_KUBE_VERSION}")


def name_helpers(dependency: str, templates: Collection[str]) -> str:
    """What a parent usually asks of a dependency that is missing. Names decide no finding; other helpers may."""
    suffixes = dict.fromkeys(("name", "fullname", "namespace", "serviceAccountName"), "")
    # The names of its parts, such as `postgresql.v1.primary.fullname`, have to differ.
    asked_for = re.compile(rf'"{re.escape(dependency)}\.((?:\w+\.){{1,3}}fullname|(?:\w+\.){{0,3}}secretName)"')
    for name in (name for text in templates for name in asked_for.findall(text)):
        suffixes[name] = "-" + re.sub(r"[._]", "-", name.removesuffix(".fullname")).lower()
    bodies = {f"{dependency}.{name}": "{{ .Chart.Name }}" + suffix for name, suffix in suffixes.items()}
    # Many dependencies bring this library along. It also names the parent's own objects, so it has to be right.
    bodies["common.names.fullname"] = _FULL_NAME
    for name in (name for text in templates for name in _DEFINITION.findall(text)):
        bodies.pop(name, None)
    return "".join(f"{{{{ define {json.dumps(name)} }}}}{body}{{{{ end }}}}" for name, body in bodies.items())


@lru_cache(maxsize=4096)
def with_stand_ins(text: str, api_version_count: int, version_suffix: str = "") -> str:
    """`--api-versions` only adds to helm's own list, so each use of that list is cut down to what was added."""

    def rewritten(match: re.Match[str]) -> str:
        versions = match["versions"]
        if versions and (".Values." not in versions or "Capabilities" in versions):
            return f"(slice {versions} (sub (len {versions}) {api_version_count}))"
        if match["version"] and version_suffix:  # Helm 3 drops the suffix of `--kube-version`.
            return f"(print (first (splitList `-` {match['version']})) `{version_suffix}`)"
        return _STEADY.get(match["function"], match[0])

    return ACTION.sub(lambda action: _TO_REWRITE.sub(rewritten, action[0]), text) if "{{" in text else text
