"""Bounds at the edge of 64 bits, held against a real kube-apiserver."""

import platform

import pytest

from tests.apiserver import unique_group
from tests.rules.crd.generate import crd_for
from tests.rules.lib.apiserver.comparison import disagreement


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="other processors do not overflow")
def test_bound_past_64_bits_overflows(apiserver):
    schemas = [
        {keyword: bound, **typed}
        for keyword in ("minimum", "maximum")
        for bound in (2**63 - 1, 2**63 - 512, 2**63 - 513, -(2**63), 1e30, -1e30)
        for typed in ({"type": "integer"}, {"type": "integer", "format": "int64"}, {"type": "number"})
    ]
    properties = {f"f{number}": schema for number, schema in enumerate(schemas)}
    crd = crd_for({"type": "object", "properties": properties}, group := unique_group())
    apiserver.install(crd)
    heading = {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": {"name": "example"}}

    results = {
        disagreement(apiserver, crd, heading | {name: value})
        for name in properties
        for value in (1, -(2**63), 2**63 - 1, 2**63 - 1000)
    }

    assert results == {("accepted", None), ("refused", None)}
