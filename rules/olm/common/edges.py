"""Faults of one bundle's edges, which are the same in a CSV and in a catalog's entry."""

import re
from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.fix import Fix, unsafe
from rules.lib.kube.olm.graph import Node
from rules.lib.kube.olm.ranges import parse_range, respelled_range
from rules.lib.kube.placeholders import literal
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import FieldPath, dig


def unparsable_range(subject: Resource, field: FieldPath) -> Iterator[Finding]:
    text = literal(dig(subject.data, *field))
    if text and not parse_range(text):
        meant = respelled_range(text)
        yield Finding(
            subject,
            field,
            f"The skip range {code(text)} does not parse, so a catalog with this bundle is refused.",
            error=f'invalid skipRange "{text}"',
            advice="Write full versions with no `v`, parted by a space: `>=1.0.0 <1.2.0`.",
            key=f"range {re.sub(r'[0-9]+', '0', text)}",  # Each release repeats the fault with its own numbers.
            fix=unsafe(
                [Set(field, meant)] if meant else [], condition="Only if all those versions can upgrade directly."
            ),
            grouping=Grouping(fault_key=f"range {text}"),
        )


def replace(field: FieldPath, earlier: Node) -> Fix | None:
    return unsafe([Set(field, earlier.name)], condition=f"Only if {code(earlier.name)} can upgrade to this release.")
