"""Verbs that no request has."""

from difflib import get_close_matches

from rules.lib.kube.placeholders import is_placeholder

USUAL = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
_SPECIAL = ("use", "bind", "escalate", "impersonate", "approve", "sign", "attest", "proxy")
# Of HTTP, of kubectl and of other systems.
_FOREIGN = {
    "post": "create",
    "put": "update",
    "edit": "update",
    "write": "update",
    "modify": "update",
    "apply": "patch",
}
_FOREIGN |= {"read": "get", "view": "get", "describe": "get", "remove": "delete", "exec": "create"}


def meant_verb(verb: str, *, is_built_in: bool) -> str | None:
    """None for one that a request may have. Any program can ask for verbs of its own, above all on its own API."""
    if verb in USUAL or verb in _SPECIAL or verb == "*" or is_placeholder(verb):
        return None
    word = verb.lower().strip(" ,;").replace("-", "").replace("_", "")[:100]
    if word in USUAL or word in _SPECIAL:
        return word
    if (first := word.replace(",", " ").split()[:1]) and first[0] in USUAL:
        return ""  # Several in one string.
    if is_built_in and word in _FOREIGN:
        return _FOREIGN[word]
    shuffled = [usual for usual in USUAL if sorted(usual) == sorted(word)]
    return next(iter(shuffled or get_close_matches(word, USUAL, 1, 0.8)), None)
