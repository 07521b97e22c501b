from collections.abc import Iterator

from rules.bundle.common import examples
from rules.bundle.common.contents import BUNDLE_FORMAT, deployment_accounts, earlier_csv
from rules.engine.bundles import CSV, bundles
from rules.engine.finding import Finding
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.pod_pairing import all_pods
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import csv_permissions
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import FieldPath

_KEYS = ("serviceAccountName", "serviceAccount")


@rule(
    "bundle/unknown-service-account",
    "error",
    reads=["bundles"],
    summary="A deployment in the CSV runs as an account that OLM will not create.",
    what="""\
Reports a `serviceAccountName` that is not `default`, and is in neither `permissions` nor `clusterPermissions` nor a
manifest of the bundle.""",
    why="Validation passes, and then no pod of the deployment is admitted, so the install never finishes.",
    example=Example(
        wrong=examples.csv(account="cache-manager"), right=examples.csv(), path=examples.CSV_PATH, patch="unsafe"
    ),
    patch="""\
Where the CSV declares exactly one account, the patch uses that. It is safe if the deployment ran as the CSV's only
account before the change, under this name or another. Otherwise the pods may need other permissions.""",
    sources=[BUNDLE_FORMAT],
)
def unknown_service_account(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        shipped = {"default", *(account.name for account in bundle.of_kind("ServiceAccount"))}
        for csv in bundle.of_kind(CSV):
            declared = {account for account, _ in csv_permissions(csv) if account}
            meant = min(declared) if len(declared) == 1 else None
            for deployment, field, account in deployment_accounts(csv, *_KEYS):
                if account not in declared and account not in shipped:
                    yield Finding(
                        csv,
                        field,
                        f"Deployment {code(deployment)} runs as {code(account)}, but OLM only creates the accounts "
                        "in the CSV's `permissions` and `clusterPermissions`. Its pods will be refused.",
                        error=f'serviceaccount "{account}" not found',
                        advice=f"Use {code(meant) if meant else 'one of those'}, or give this account an entry there.",
                        key=f"{deployment} as {account}",
                        key_before=f"{_name_before(snapshot, csv, deployment)} as {account}",
                        fix=_run_as(meant, deployment, field, earlier_csv(snapshot, bundle)) if meant else None,
                    )


def _name_before(snapshot: Snapshot, csv: Resource, deployment: str) -> str:
    pods = (pod for pod in snapshot.shared(all_pods) if pod.resource is csv and pod.name == deployment)
    return next((pod.before.name for pod in pods if pod.before), deployment)


def _run_as(account: str, deployment: str, field: FieldPath, old: Resource | None) -> Fix | None:
    edits = [Set(field, account)]
    if old:
        ran_as = {used for name, _, used in deployment_accounts(old, *_KEYS) if name == deployment}
        if account in ran_as or (ran_as and ran_as == {declared for declared, _ in csv_permissions(old)}):
            return safe(edits)
    return unsafe(edits, condition=f"Only if {code(deployment)} is meant to have the permissions of {code(account)}.")
