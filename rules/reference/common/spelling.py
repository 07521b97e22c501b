"""Tells a name that was meant to be another from one that is merely similar."""

import re
from functools import lru_cache

from rules.lib.kube.address import RELEASE_NAME
from rules.lib.spelling import is_one_slip

MOST_COMPARED = 200  # Objects among which a near miss is looked for.
# Words that say what kind of thing is named, and not which one.
_KIND_WORDS = frozenset(
    """svc service sa serviceaccount account role clusterrole cluster cr secret secrets cm config configmap map pvc
    claim deployment deploy cert certificate issuer""".split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower().replace(RELEASE_NAME, "release"))


def is_misspelt(name: str, other: str) -> bool:
    """Other separators or case, two words swapped, or one slip in a word of some length."""
    mine, theirs = words_of(name), words_of(other)
    if name == other or not mine:
        return False
    if "".join(mine) == "".join(theirs) or sorted(mine) == sorted(theirs):
        return True
    differing = [pair for pair in zip(mine, theirs, strict=False) if pair[0] != pair[1]]
    return len(mine) == len(theirs) and len(differing) == 1 and _is_slip(*differing[0])


def _is_slip(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    if len(long) < 5 or re.sub(r"\d", "", word) == re.sub(r"\d", "", other) or (short, long) == ("http", "https"):
        return False
    if word[:-1] == other[:-1]:
        return False  # A last letter tells siblings apart: `zonea`, `zoneb`.
    return is_one_slip(word, other)


def differs_by_affix(name: str, other: str) -> bool:
    """By the release's name, or by a word for the kind: `web` and `web-svc`."""
    mine, theirs = ([word for word in words_of(it) if word not in _KIND_WORDS] for it in (name, other))
    return name != other and bool(mine and theirs) and (mine == theirs or ["release", *mine] == theirs)


def is_related(name: str, other: str) -> bool:
    """Both are the release's own, or at least half of their words agree."""
    mine, theirs = (set(words_of(it)) - _KIND_WORDS for it in (name, other))
    return RELEASE_NAME in name or 2 * len(mine & theirs) >= len(mine | theirs) > 0
