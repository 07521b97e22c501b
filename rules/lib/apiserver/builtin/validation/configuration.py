"""ConfigMaps and Secrets."""

import json

from rules.lib.apiserver.builtin.validation.checks import checks, data_key
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import wording

_MOST_BYTES = 1024 * 1024
_NEEDED_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
}


@checks("ConfigMap Secret")
def _data(node: Node) -> Complaints:
    is_secret = node["kind"].text == "Secret"
    entries: dict[str, int] = {}
    for section in node.set_among("data", "binaryData", "stringData"):
        for entry in section:
            place = f"{'data' if is_secret else section.key}[{entry.key}]"
            yield from (entry.invalid(detail, entry.key)._replace(path=place) for detail in data_key(entry.key))
            if entry.key in entries and not is_secret:
                yield entry.invalid("duplicate of key present in binaryData", entry.key)._replace(
                    path=f"data[{entry.key}]"
                )
            entries[entry.key] = len(_content(entry, is_secret))
    if sum(entries.values()) > _MOST_BYTES:
        section = node.set_among("data", "binaryData", "stringData")[0]
        yield section.complaint(wording.too_long(_MOST_BYTES))._replace(path="data" if is_secret else "[]")


def _content(entry: Node, is_secret: bool) -> bytes:
    if entry.parent.key == ("stringData" if is_secret else "data"):
        return entry.text.encode(errors="replace")
    from binascii import a2b_base64

    return a2b_base64(entry.text)


@checks("Secret")
def _by_type(secret: Node) -> Complaints:
    kind, sections = secret["type"], (secret["data"], secret["stringData"])
    entries = {entry.key: entry for section in sections for entry in section}
    section = sections[1] if sections[1] else sections[0]
    needs = _NEEDED_KEYS.get(kind.text, ())
    if kind.text == "kubernetes.io/basic-auth" and "password" not in entries:
        needs = ("username",)
    for key in needs:
        if key not in entries:
            yield section[key].required()._replace(path=f"data[{key}]").given(kind, *(it for it in sections if not it))
        elif key.startswith(".docker") and not _is_json_object(_content(entries[key], True)):
            yield entries[key].invalid("…", "<secret contents redacted>")._replace(path=f"data[{key}]").given(kind)
    account = secret["metadata"]["annotations"]["kubernetes.io/service-account.name"]
    if kind.text == "kubernetes.io/service-account-token" and not account:
        yield account.required().at(account.parent, f"[{account.key}]").given(kind)


def _is_json_object(content: bytes) -> bool:
    try:
        return isinstance(json.loads(content.decode(errors="replace")), dict | None)
    except ValueError:
        return False
    except RecursionError:
        return True
