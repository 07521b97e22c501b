"""Looks for a CRD's conversion webhook outside its own document."""

import posixpath
import re
from functools import lru_cache, partial
from typing import Any

from rules.crd.compare.copies import is_current, is_set_apart
from rules.crd.compare.lookup import copies_among
from rules.lib.apiserver.definition import CRD_KIND, Definition
from rules.lib.go.layout import is_go_source
from rules.lib.kube.kustomization import KustomizationFile, ListedPatch, is_kustomization, joined
from rules.lib.kube.located import Located
from rules.lib.kube.repository import Repository
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.openapi.patterns import matches
from rules.lib.quoting import code
from rules.lib.yaml.document import parse
from rules.lib.yaml.fields import dig, mappings_at, string_at, strings_at

MOST_KUSTOMIZATIONS = 1000
MOST_PATCHES = 2000
MOST_GO_FILES = 50

_CSV = "ClusterServiceVersion"
_STRATEGY = r"""strategy["']?\s*:\s*["']?Webhook"""


def has_webhook(repository: Repository, definition: Definition) -> bool:
    """Unknown counts as yes, and is listed as skipped: only a webhook that is absent can ground an error."""
    if definition.has_webhook:
        return True
    if csvs := _csvs_of_its_bundle(repository, definition):
        return any(_converts(csv, definition) for csv in csvs)  # OLM installs the bundle and nothing else.
    hints = ["clusterserviceversion", ".csv.", definition.plural]
    if _is_patched_in(repository, definition) is not False or _is_set_by_the_operator(repository, definition):
        return True
    files = repository.search([definition.name], near=definition.resource.path, hints=hints)
    return files.has(partial(_declares, definition), _question(definition)) is not False


def _question(definition: Definition) -> str:
    return f"whether the CRD {code(definition.name)} has a conversion webhook"


def has_conversion_code(repository: Repository, definition: Definition) -> bool:
    """An operator may register its webhook when it starts, so that no manifest shows it."""
    paths = repository.below(repository.project(definition.resource.path))
    return any(re.search("conver(t|sion)|webhook", path.lower()) for path in paths if not path.startswith("vendor/"))


def _is_set_by_the_operator(repository: Repository, definition: Definition) -> bool:
    """Whether its Go code writes a conversion webhook into CRDs while it runs."""
    paths = repository.below(repository.project(definition.resource.path))
    telling = [path for path in paths if is_go_source(path) and re.search("webhook|conver", path.lower())]
    files = repository.files(sorted(telling, key=lambda path: "api" in path)[:MOST_GO_FILES])
    return any(re.search(r"Strategy(:| =)\s+\w+\.WebhookConverter\b", file.text) for file in files)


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


def _declares(definition: Definition, file: SourceFile) -> bool:
    """Whether a CSV, or another copy of the CRD, has the webhook."""
    own = definition.resource.path
    if file.path == own and file.resources == [definition.resource]:
        return False  # Only the CRD itself, which may be megabytes long.
    may_be_csv = "ConversionWebhook" in file.text and not is_set_apart(file.path, own)
    if may_be_csv and any(_converts(csv, definition) for csv in file.resources):
        return True
    if not (is_current(file.path, own) and re.search(_STRATEGY, file.text)):
        return False
    # A template may hold the webhook behind a switch.
    is_template = bool(file.parsed.problem) and "{{" in file.text
    return is_template or any(copy.has_webhook for copy in copies_among([file], definition))


def _is_patched_in(repository: Repository, definition: Definition) -> bool | None:
    """A patch counts only if a kustomization lists it: scaffolding leaves unused ones behind."""
    paths = repository.below(repository.project(definition.resource.path))
    found = sorted(filter(is_kustomization, paths), key=lambda path: "crd" not in path)
    patches = [
        (patch, path)
        for file in repository.files(found[:MOST_KUSTOMIZATIONS])
        for patch, path in _patches_in(file)
        if patch.target is None or _may_target(patch.target, definition)
    ]
    is_complete = len(found) <= MOST_KUSTOMIZATIONS and len(patches) <= MOST_PATCHES
    del patches[MOST_PATCHES:]
    texts = {file.path: file.text for file in repository.files(path for _, path in patches if path)}
    for patch, path in patches:
        text = patch.source.value if patch.is_inline else texts.get(path, "")
        for document in parse(text).documents if "Webhook" in text else ():
            is_aimed = patch.target is not None or dig(document.data, "metadata", "name") == definition.name
            if is_aimed and _adds_webhook(document.data):
                return True
    if is_complete:
        return False
    limit = f"the search stops at {MOST_KUSTOMIZATIONS:,} kustomizations and {MOST_PATCHES:,} patches"
    repository.skip(definition.resource.path, f"cannot tell {_question(definition)}: {limit}")
    return None


@lru_cache(maxsize=2 * MOST_KUSTOMIZATIONS)  # Each CRD of a cluster asks about all of them.
def _patches_in(file: SourceFile) -> list[tuple[ListedPatch, str]]:
    """Each with the path of its file, if it has one."""
    kustomization = KustomizationFile(file)
    folder, patches = kustomization.folder, kustomization.patches()
    return [(it, "" if it.is_inline else joined(folder, it.source.value)) for it in patches]


def _may_target(target: Located, definition: Definition) -> bool:
    wanted = {"kind": CRD_KIND, "name": definition.name}
    return all(matches(f"^(?:{target.string(key) or '.*'})$", value) for key, value in wanted.items())


def _adds_webhook(patch: Any) -> bool:
    return dig(patch, "spec", "conversion", "strategy") == "Webhook" or any(
        string_at(step, "path").startswith("/spec/conversion")
        and "Webhook" in (step.get("value"), dig(step, "value", "strategy"))
        for _, step in mappings_at(patch)
    )
