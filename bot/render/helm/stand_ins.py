"""Rewrites the actions whose answer would be wrong offline, or differ from run to run. No line moves."""

import re
from base64 import b64encode
from functools import lru_cache

from rules.lib.gotemplate.syntax import ACTION

HELPERS_NAME = "templates/_manifest-review.tpl"
HELPERS = """
{{- define "manifest-review.letters" }}{{ repeat (int .) "x" }}{{ end }}
{{- define "manifest-review.digits" }}{{ repeat (int .) "7" }}{{ end }}
{{- define "manifest-review.bytes" }}{{ repeat (int .) "x" | b64enc }}{{ end }}
"""


def _pem(label: str) -> str:
    """An expression without quotes or line breaks, since it may stand in a string of a values file."""
    text = f"-----BEGIN {label}-----\nMIIx\n-----END {label}-----\n"
    return f"(b64dec `{b64encode(text.encode()).decode()}`)"


_KEY = _pem("PRIVATE KEY")
_MAKING_CERTIFICATES = [f"gen{it}{way}" for it in ("CA", "SelfSignedCert", "SignedCert") for way in ("", "WithKey")]
_STEADY = {
    # A real key takes up to seconds. `coalesce` gives its first argument, and passes over the chart's.
    **dict.fromkeys(_MAKING_CERTIFICATES, f"coalesce (dict `Cert` {_pem('CERTIFICATE')} `Key` {_KEY})"),
    "genPrivateKey": f"coalesce {_KEY}",
    "bcrypt": "printf `$2a$10$xxxx%.0s`",
    "htpasswd": "printf `%s:$2a$10$xxxx%.0s`",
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
_WORDS = (*_STEADY, "APIVersions", "KubeVersion")  # Few actions have one, and looking for them is quick.
_TO_REWRITE = re.compile(f"{_STRING}|{_FUNCTION}|{_VERSION_LIST}|{_KUBE_VERSION}")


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

    words = [word for word in _WORDS if word in text] if "{{" in text else []

    def with_rewrites(action: re.Match[str]) -> str:
        return _TO_REWRITE.sub(rewritten, action[0]) if any(map(action[0].__contains__, words)) else action[0]

    return ACTION.sub(with_rewrites, text) if words else text
