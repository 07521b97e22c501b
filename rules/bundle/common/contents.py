"""What this family's rules read of a CSV."""

from collections.abc import Iterator

from rules.engine.bundles import CSV, Bundle, bundles
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import CSV_INSTALL
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, mappings_at, string_at

BUNDLE_FORMAT = "https://github.com/operator-framework/operator-registry/blob/master/docs/design/operator-bundle.md"
SDK_VALIDATOR = "https://github.com/operator-framework/operator-sdk/blob/master/internal/registry/validate.go"
API_VALIDATORS = "https://github.com/operator-framework/api/tree/master/pkg/validation/internal"


def earlier_csv(snapshot: Snapshot, bundle: Bundle) -> Resource | None:
    """The bundle's CSV before the change."""
    olds = snapshot.before.shared(_csvs_by_folder) if snapshot.before else {}
    return olds.get(bundle.folder)


def _csvs_by_folder(snapshot: Snapshot) -> dict[str, Resource]:
    return {bundle.folder: csv for bundle in snapshot.shared(bundles) for csv in bundle.of_kind(CSV)}


def deployment_accounts(csv: Resource, *keys: str) -> Iterator[tuple[str, FieldPath, str]]:
    """The name of each deployment that names an account, the first of the keys in which it does, and that account."""
    for at, deployment in mappings_at(csv.data, *CSV_INSTALL, "deployments"):
        for field in ((*at, "spec", "template", "spec", key) for key in keys):
            if account := string_at(csv.data, *field):
                yield string_at(deployment, "name"), field, account
                break
