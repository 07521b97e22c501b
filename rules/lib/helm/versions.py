"""The values that only name a version."""

import re

from rules.lib.patterns import lazy_pattern

# Of an image or a chart: bots change these all day.
_VERSION_KEY = lazy_pattern(r"(?i)(tag|digest|version|image|sha\d*)$")


def differ_but_in_versions(key: str, old: object, new: object) -> bool:
    """Whether two values differ in more than versions."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return any(differ_but_in_versions(key, *pair) for pair in zip(old, new, strict=True))
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return any(differ_but_in_versions(name, old[name], new[name]) for name in old)
    return old != new and not (_VERSION_KEY.search(key) and all(re.search(r"\d", str(it)) for it in (old, new)))
