"""The kubectl line that sends a witness to a cluster."""

import json
from typing import Any

from rules.lib.openapi.schema import entries

CREATE = "kubectl create --dry-run=server -f witness.yaml"
_PATCH_STATUS = "kubectl create --validate=false -f witness.yaml && kubectl patch -f witness.yaml --subresource=status"


def write_status(status: Any) -> str:
    if not _holds_null(status):
        return f"{_PATCH_STATUS} --type=merge --patch-file=witness.yaml"
    # A merge patch takes a null for a deletion. JSON's escape keeps an apostrophe from ending the shell's quotes.
    patch = json.dumps([{"op": "add", "path": "/status", "value": status}], separators=(",", ":"))
    return "{} --type=json -p '{}'".format(_PATCH_STATUS, patch.replace("'", r"\u0027"))


def _holds_null(value: Any) -> bool:
    return value is None or any(_holds_null(item) for _, item in entries(value))
