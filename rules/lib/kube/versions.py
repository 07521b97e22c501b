"""Semantic versions. The library is imported on first use, so that `check` starts without it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semver import Version

KubeVersion = tuple[int, int]
_LONGEST = 4000  # Python refuses to read a number of many more digits.
_LOOSE = r"[vV]?([0-9]+(?:\.[0-9]+){0,3})(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?"

# Versions in order of precedence, and a fourth number, which semver does not know.
Order = tuple["Version", int]


def strict_version(text: str) -> "Version | None":
    """Exactly as semver.org defines it, which is what OLM and Kubernetes demand."""
    from semver import Version

    # The library's pattern lets a final newline and other scripts' digits through.
    is_plain = len(text) <= _LONGEST and text.isascii() and text == text.strip()
    return Version.parse(text) if is_plain and Version.is_valid(text) else None


def loose_version(text: str) -> "Version | None":
    """As Helm reads one, and as people write tags: `v1.2`, `2021.03.01`."""
    parts = re.fullmatch(_LOOSE, text) if len(text) <= _LONGEST else None
    if not parts:
        return None
    from semver import Version

    major, minor, patch, *_ = *map(int, parts[1].split(".")), 0, 0
    return Version(major, minor, patch, parts[2])


def minor_release(text: str) -> tuple[int, int]:
    """Of a text that is known to be a version. Every chart asks, so this does without importing semver."""
    parts = re.fullmatch(_LOOSE, text)
    if not parts:
        raise ValueError(f"{text!r} is not a version")
    major, minor, *_ = *map(int, parts[1].split(".")), 0
    return major, minor


def version_order(text: str) -> Order:
    """A key for sorting names of releases. `rc10` follows `rc9`, which semver has the other way round.

    What is no version comes first.
    """
    from semver import Version

    version = loose_version(text)
    if version is None:
        return Version(0, prerelease="0"), -1
    stages = ".".join(re.findall(r"[0-9]+|[A-Za-z]+", version.prerelease or ""))
    fourth = re.match(r"[vV]?(?:[0-9]+\.){3}([0-9]+)", text)
    return version.replace(prerelease=stages or None), int(fourth[1]) if fourth else 0
