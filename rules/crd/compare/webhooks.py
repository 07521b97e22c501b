"""Looks for a CRD's conversion webhook outside its own document."""

import posixpath
import re
from typing import Any

from rules.core.document import parse
from rules.core.fields import dig, mappings_at, string_at, strings_at
from rules.core.kustomization import KustomizationFile, is_kustomization, joined
from rules.core.resource import Resource
from rules.core.snapshot import Repository
from rules.core.spot import Spot
from rules.crd.compare.lookup import copies_among
from rules.crd.copies import is_current, is_set_apart
from rules.crd.model.definition import CRD_KIND, Definition
from rules.crd.model.patterns import matches

MOST_KUSTOMIZATIONS = 100
MOST_PATCHES = 200

_CSV = "ClusterServiceVersion"
_STRATEGY = re.compile(r"""strategy["']?\s*:\s*["']?Webhook""")


def has_webhook(repository: Repository, definition: Definition) -> bool:
    if definition.has_webhook:
        return True
    if csvs := _csvs_of_its_bundle(repository, definition):
        return any(_converts(csv, definition) for csv in csvs)  # OLM installs the bundle and nothing else.
    return _is_patched_in(repository, definition) or _is_declared(repository, definition)


def has_conversion_code(repository: Repository, definition: Definition) -> bool:
    """An operator may register its webhook when it starts, so that no manifest shows it."""
    paths = repository.below(repository.project(definition.resource.path))
    return any(re.search("conver(t|sion)|webhook", path.lower()) for path in paths if not path.startswith("vendor/"))


def _csvs_of_its_bundle(repository: Repository, definition: Definition) -> list[Resource]:
    folder = posixpath.dirname(definition.resource.path)
    beside = [path for path in repository.below(folder) if posixpath.dirname(path) == folder]
    if any(map(is_kustomization, beside)):
        return []
    named = [path for path in beside if re.search(r"clusterserviceversion|\bcsv\.", posixpath.basename(path).lower())]
    is_annotated = posixpath.join(posixpath.dirname(folder), "metadata/annotations.yaml") in repository.paths
    files = repository.files(named or (beside if is_annotated else ()))
    csvs = (it for file in files if _CSV in file.text for it in file.resources if it.kind == _CSV)
    return [csv for csv in csvs if string_at(csv.data, "spec", "install", "strategy")]  # A stub has none.


def _converts(csv: Resource, definition: Definition) -> bool:
    hooks = mappings_at(csv.data, "spec", "webhookdefinitions")
    return any(definition.name in strings_at(hook, "conversionCRDs") for _, hook in hooks)


def _is_declared(repository: Repository, definition: Definition) -> bool:
    """By a CSV, or by another copy of the CRD."""
    hints = ["clusterserviceversion", ".csv.", definition.plural]
    own = definition.resource.path
    for file in repository.search([definition.name], near=own, hints=hints):
        if file.path == own and file.resources == [definition.resource]:
            continue  # Only the CRD itself, which may be megabytes long.
        may_be_csv = "ConversionWebhook" in file.text and not is_set_apart(file.path, own)
        if may_be_csv and any(_converts(csv, definition) for csv in file.resources):
            return True
        if is_current(file.path, own) and _STRATEGY.search(file.text):
            copies = copies_among([file], definition)
            # A template may hold the webhook behind a switch.
            if any(copy.has_webhook for copy in copies) or (file.parsed.problem and "{{" in file.text):
                return True
    return False


def _is_patched_in(repository: Repository, definition: Definition) -> bool:
    """A patch counts only if a kustomization lists it: scaffolding leaves unused ones behind."""
    paths = repository.below(repository.project(definition.resource.path))
    found = sorted(filter(is_kustomization, paths), key=lambda path: "crd" not in path)
    patches = [
        (patch, "" if patch.is_inline else joined(kustomization.folder, patch.source.value))
        for kustomization in map(KustomizationFile, repository.files(found[:MOST_KUSTOMIZATIONS]))
        for patch in kustomization.patches()
        if patch.target is None or _may_target(patch.target, definition)
    ][:MOST_PATCHES]
    texts = {file.path: file.text for file in repository.files(path for _, path in patches if path)}
    for patch, path in patches:
        text = patch.source.value if patch.is_inline else texts.get(path, "")
        for document in parse(text).documents if "Webhook" in text else ():
            is_aimed = patch.target is not None or dig(document.data, "metadata", "name") == definition.name
            if is_aimed and _adds_webhook(document.data):
                return True
    return False


def _may_target(target: Spot, definition: Definition) -> bool:
    wanted = {"kind": CRD_KIND, "name": definition.name}
    return all(matches(f"^(?:{target.string(key) or '.*'})$", value) for key, value in wanted.items())


def _adds_webhook(patch: Any) -> bool:
    return dig(patch, "spec", "conversion", "strategy") == "Webhook" or any(
        string_at(step, "path").startswith("/spec/conversion")
        and "Webhook" in (step.get("value"), dig(step, "value", "strategy"))
        for _, step in mappings_at(patch)
    )
