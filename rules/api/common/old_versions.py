"""Finds the objects whose version is in the table, for both rules of this family."""

from typing import TYPE_CHECKING

from rules.engine.finding import Finding, Grouping, Roundup
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.severity import Severity

if TYPE_CHECKING:
    from rules.lib.lifecycle.table import OldApi

DEPRECATION_GUIDE = "https://kubernetes.io/docs/reference/using-api/deprecation-guide/"


class OldObject:
    def __init__(self, unit: Unit, resource: Resource, api: "OldApi", dormant: bool) -> None:
        self.unit, self.resource, self.api, self.dormant = unit, resource, api, dormant

    def finding(self, snapshot: Snapshot, message: str, error: str, severity: Severity | None) -> Finding:
        from rules.api.common.remedy import remedy

        advice, fix = remedy(snapshot, self.unit, self.resource, self.api, dormant=self.dormant)
        if self.dormant and self.unit.is_built:
            message += " The chart leaves it out by default, so this hits whoever switches it on."
        return Finding(
            self.resource,
            ("apiVersion",),
            message,
            error=error,
            advice=advice,
            severity=severity,
            key=self.resource.api_version,
            fix=fix,
            grouping=Grouping(roundup=Roundup(f"Other old API versions in {code(self.resource.path)}")),
        )


def may_be_old(api_version: str, kind: str) -> bool:
    """Spares most reviews the table. A test holds it true for every row."""
    return "alpha" in api_version or "beta" in api_version or kind in ("Endpoints", "DeploymentConfig")


def old_objects(snapshot: Snapshot) -> list[OldObject]:
    candidates = [
        (unit, resource, dormant)
        for unit in snapshot.units
        for dormant, resources in ((False, unit.resources), (True, unit.dormant))
        for resource in resources
        if may_be_old(resource.api_version, resource.kind)
    ]
    if not candidates:
        return []
    from rules.engine.own_apis import OwnApis
    from rules.lib.lifecycle.table import old_api

    return [
        OldObject(unit, resource, api, dormant)
        for unit, resource, dormant in candidates
        if (api := old_api(resource.api_version, resource.kind))
        and (api.built_in or not snapshot.shared(OwnApis).serves(unit, resource))
    ]
