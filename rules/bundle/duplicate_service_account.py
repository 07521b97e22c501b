from collections.abc import Iterator

from rules.bundle.common import examples
from rules.bundle.common.contents import API_VALIDATORS, deployment_accounts
from rules.engine.bundles import CSV, bundles
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import csv_permissions
from rules.lib.kube.resource import Resource, named
from rules.lib.yaml.fields import dig

# What OLM's own account will not have, and where it can go.
_EXTRAS = {
    ("imagePullSecrets",): "Move its `imagePullSecrets` to the deployment's pod spec first.",
    ("automountServiceAccountToken",): "Move `automountServiceAccountToken` to the deployment's pod spec first.",
    ("secrets",): "Its `secrets` would be lost: have the operator link them when it runs.",
    ("metadata", "annotations"): "Its annotations would be lost: have the operator set them when it runs.",
}


@rule(
    "bundle/duplicate-service-account",
    "error",
    reads=["bundles"],
    summary="A bundle ships the account of one of the CSV's deployments.",
    what="""\
Reports a ServiceAccount manifest with the `serviceAccountName` of a deployment in the CSV. The remedy is to delete the
file. There is no patch, because a patch can only empty it, and an empty file fails validation too.""",
    why="OLM creates that account from the CSV's permissions, and bundle validation refuses a second one.",
    example=Example(
        wrong=examples.manifest("ServiceAccount", "cache-operator"),
        right=examples.manifest("ServiceAccount", "cache-worker"),
        path="bundle/manifests/account.yaml",
        beside=examples.BUNDLE,
    ),
    sources=[API_VALIDATORS],
)
def duplicate_service_account(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        in_use = {name for csv in bundle.of_kind(CSV) for _, _, name in deployment_accounts(csv, "serviceAccountName")}
        declared = {account for csv in bundle.of_kind(CSV) for account, _ in csv_permissions(csv)}
        for account in bundle.of_kind("ServiceAccount"):
            if account.name in in_use and account.api_version == "v1":
                yield Finding(
                    account,
                    ("metadata", "name"),
                    f"{named(account)} is also the account of a deployment in the CSV, which fails bundle validation.",
                    error="invalid service account found in bundle",
                    advice=_advice(account, account.name in declared),
                )


def _advice(account: Resource, is_declared: bool) -> str:
    remedy = (
        "Delete this file: OLM creates the account from the CSV."
        if is_declared
        else "Delete this file, and name the account in the CSV's `permissions`, from which OLM creates it."
    )
    extras = (advice for field, advice in _EXTRAS.items() if dig(account.data, *field) not in (None, [], {}))
    return " ".join((remedy, *extras))
