import re
from collections.abc import Iterator

from rules.chart.common.charts import Side, changed_charts
from rules.chart.common.examples import METADATA, TEMPLATE
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code
from rules.lib.yaml.text import Location

_EVENTS = [f"{when}-{what}" for what in ("install", "upgrade", "rollback", "delete") for when in ("pre", "post")]
# The last two are Helm 2's, which a chart keeps for it.
_KNOWN = {*_EVENTS, "test", "test-success", "test-failure", "crd-install"}
_HOOK = lazy_pattern(r"""(?m)^ +["']?helm\.sh/hook["']?: +["']?([\w, -]+?)["']? *(?:#.*)?\r?$""")
_HOOKED = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n  annotations:\n    helm.sh/hook: pre-install,"


@rule(
    "chart/unknown-hook",
    "warning",
    reads=["charts"],
    summary="A hook names an event that Helm does not have.",
    what="Reports such an event where a template writes it out in `helm.sh/hook`.",
    why="Helm leaves the whole object out, also at the events that it knows, and the install succeeds.",
    example=Example(path=TEMPLATE, wrong=f"{_HOOKED}pre-update\n", right=f"{_HOOKED}pre-upgrade\n", beside=METADATA),
    sources=["https://helm.sh/docs/topics/charts_hooks/#the-available-hooks"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for new, old in snapshot.shared(changed_charts):
        known = {event for event, _ in _unknown_events(old)} if old else set()
        for event, place in _unknown_events(new):
            if event not in known:
                yield Finding(
                    place,
                    (),
                    f"Helm has no event {code(event)}, so it never makes this object, and reports no error.",
                    advice=f"Choose among `test` and {', '.join(map(code, _EVENTS))}.",
                    key=event,
                )


def _unknown_events(side: Side) -> Iterator[tuple[str, Location]]:
    for file in (file for name, file in side.chart.files.items() if name.startswith("templates/")):
        for hook in _HOOK.finditer(file.text) if "helm.sh/hook" in file.text else ():
            for event in re.split(r" *, *", hook[1].lower()):
                if event and event not in _KNOWN:
                    yield event, file.location(*hook.span(1))
