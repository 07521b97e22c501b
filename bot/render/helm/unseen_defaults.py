"""Tells the faults that a missing dependency would mend, with its defaults or its real helpers."""

import re

from bot.render.helm.missing_helpers import UNSEEN_LABELS
from bot.render.helm.origin import Rendered
from rules.engine.finding import Finding
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig

_ABOUT_CONTENT = (
    "chart/garbled-output",
    "chart/null-field",
    "crd/resource-invalid",
    "object/invalid",
    "object/wrong-type",
    "reference/",
)


def rests_on_missing_dependency(rule: str, finding: Finding, resource: Resource, before: Resource | None) -> bool:
    """Whether the field, or an empty one in it, is printed from such a dependency's values or by its helpers."""
    is_about_labels = re.search("(?i)label|selector", f"{finding.field} {finding.error} {finding.message}")
    if is_about_labels and any(UNSEEN_LABELS in str(it.data) for it in (resource, before) if it):
        return True
    if UNSEEN_LABELS in str(dig(resource.data, *finding.field)) and rule.startswith(("object/", "crd/", "yaml/")):
        return True
    if not (rule.startswith(_ABOUT_CONTENT) and isinstance(resource.origin, Rendered)):
        return False
    outline = resource.origin.outline
    missing = [dependency for _, chart in outline.build.helm.chart.walk() for dependency in chart.missing]
    # The stand-in for the common library answers as the real one does.
    names = "|".join(re.escape(name) for it in missing for name in (it.name, it.alias) if name != "common")
    if not names or outline.data is not resource.data:
        return False
    field = outline.present(finding.field)
    value = dig(outline.data, *field)
    fields = [(*field, key) for key in value if value[key] in (None, "")] if isinstance(value, dict) else [field]
    # A text in a list is known only by the list.
    keyed = (it[:-1] if it and isinstance(it[-1], int) else it for it in fields if not isinstance(value, list))
    entries = filter(None, map(outline.entry, keyed))
    printing = ((entry.template, action) for entry in entries for action in entry.actions if action.prints)
    text = outline.build.wording.mentions(printing).text
    return bool(re.search(rf'(Values|Subcharts)(\.|\s+")({names})(?![\w-])|(include|template)\s+"({names})\.', text))
