"""Wraps the few lines that an example is about in a whole Pod."""

from typing import Literal

from rules.engine.registry import Example

_HEAD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n"
_CONTAINER = "  containers:\n  - name: web\n    image: example.com/web:1.0\n"


def on_pod(wrong: str, right: str = "", patch: Literal["safe", "unsafe"] | None = None) -> Example:
    """From lines of the pod's spec."""
    return Example(
        _HEAD + _indented(wrong, "  ") + _CONTAINER, _HEAD + _indented(right, "  ") + _CONTAINER, patch=patch
    )


def on_container(wrong: str, right: str = "", patch: Literal["safe", "unsafe"] | None = None) -> Example:
    """From lines of its one container."""
    return Example(
        _HEAD + _CONTAINER + _indented(wrong, "    "), _HEAD + _CONTAINER + _indented(right, "    "), patch=patch
    )


def _indented(lines: str, indent: str) -> str:
    return "".join(f"{indent}{line}\n" for line in lines.splitlines())
