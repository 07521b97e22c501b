"""A keyword for which the API server refuses the CRD never takes effect, so `crd/invalid` alone speaks of it."""

from rules.crd.compare.breaks import Break
from rules.lib.apiserver.legality import Fault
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
