"""A keyword for which the API server refuses the CRD never takes effect, so `crd/invalid` alone speaks of it."""

from rules.crd.compare.breaks import Break
from rules.lib.apiserver.legality import Fault
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.openapi.schema import in_schema
from rules.lib.yaml.fields import FieldPath

_MAY_OUTLAW_A_DEFAULT = ("crd/validation-tightened", "crd/type-changed")


def without_refused(breaks: list[Break], faults: list[Fault]) -> list[Break]:
    refused = {in_schema(fault.field) for fault in faults if not fault.strict_only} - {()}
    # A break's own keyword is at fault, or a part of it, such as the text of a rule.
    places = refused | {keyword[:-1] for keyword in refused}
    references = {keyword[:-1] for keyword in refused if keyword[-1] == "$ref"}

    def is_refused(rule: str, keyword: FieldPath) -> bool:
        node = keyword[:-1]
        if keyword in places or any(keyword[:end] in references for end in range(len(keyword))):
            return True
        if rule == "crd/list-type-changed":
            return any(place[: len(node)] == node for place in refused)
        return rule in _MAY_OUTLAW_A_DEFAULT and (*node, "default") in refused

    return [
        found
        for found in breaks
        if not ((keyword := in_schema(found.finding.field)) and is_refused(found.rule, keyword))
    ]


def if_never_installed(breaks: list[Break], mended: list[Fault]) -> list[Break]:
    """`mended` are the faults of the old CRD. No cluster holds a resource under one that the server refuses."""
    if all(fault.strict_only or is_placeholder(fault.text) or not in_schema(fault.field) for fault in mended):
        return breaks
    note = "The API server refused the CRD before this change, so no cluster has that schema."
    return [
        it._replace(finding=it.finding.but(message=f"{it.finding.message} {note}", severity="notice"), edits=())
        for it in breaks
    ]
