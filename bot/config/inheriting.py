"""Lays a repository's configuration over its organisation's."""

import json
from typing import Any

from bot.config.reader import read_keys


def inherits(content: bytes, source: str) -> bool:
    return read_keys(content, source).get("inherit") is True


def laid_over(content: bytes, source: str, inherited: bytes, inherited_source: str) -> bytes:
    """One configuration that says what both do. Raises `ConfigError` for the file that is at fault."""
    own, base = read_keys(content, source), read_keys(inherited, inherited_source)
    # As in an override, setting a family also sets those of its rules that were named before.
    families = own.get("rules", {})
    base["rules"] = {id: it for id, it in base.get("rules", {}).items() if id.partition("/")[0] not in families}
    return json.dumps(_merged(base, own), ensure_ascii=False).encode()


def _merged(base: Any, own: Any) -> Any:
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: _merged(base.get(key), value) for key, value in own.items()}
    return own
