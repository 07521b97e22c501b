"""Changes to CustomResourceDefinitions that refuse or lose users' data."""

from rules.engine.snapshot import Snapshot


def concerns(snapshot: Snapshot) -> bool:
    """A CRD, a CSV and every custom resource have a dot in their group."""
    return any("." in resource.group or resource.kind == "ClusterServiceVersion" for resource in snapshot.resources)
