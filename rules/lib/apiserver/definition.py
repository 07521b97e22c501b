"""One view of a CRD, whether it is written in apiextensions v1 or v1beta1."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rules.lib.kube.resource import Resource
from rules.lib.openapi.schema import Schema
from rules.lib.yaml.fields import FieldPath, dig, mapping_at, mappings_at, string_at

CRD_KIND = "CustomResourceDefinition"


class Version(NamedTuple):
    """Each path leads from the CRD's root to where that part is written, or would be."""

    name: str
    served: bool
    storage: bool
    field: FieldPath
    schema: Schema
    schema_field: FieldPath
    subresources: dict[str, Any]
    subresources_field: FieldPath


class Definition(NamedTuple):
    resource: Resource
    name: str
    group: str
    kind: str
    plural: str
    scope: str
    legacy: bool  # Written in v1beta1.
    prunes: bool
    has_webhook: bool
    versions: tuple[Version, ...]

    def version(self, name: str) -> Version | None:
        return next((version for version in self.versions if version.name == name), None)

    @property
    def storage(self) -> Version | None:
        return next((version for version in self.versions if version.storage), None)

    @property
    def namespaced(self) -> bool:
        return self.scope != "Cluster"


def is_crd(resource: Resource) -> bool:
    return resource.kind == CRD_KIND and resource.group == "apiextensions.k8s.io"


def definitions(resources: Iterable[Resource]) -> list[Definition]:
    return [definition for resource in resources if (definition := definition_of(resource))]


def definition_of(resource: Resource) -> Definition | None:
    """None for another kind, and for a patch, which names a CRD but holds only a part of it."""
    if not is_crd(resource):
        return None
    spec = mapping_at(resource.data, "spec")
    group, names = string_at(spec, "group"), mapping_at(spec, "names")
    # A CRD that lacks one of these is broken. One that lacks more, or its versions, is a patch.
    essentials = sum(bool(part) for part in (group, names, spec.get("scope")))
    if essentials < 2 or not ("versions" in spec or "version" in spec) or "$patch" in resource.data:
        return None
    legacy = resource.version == "v1beta1"
    preserves = spec.get("preserveUnknownFields")
    return Definition(
        resource=resource,
        name=resource.name,
        group=group,
        kind=string_at(names, "kind"),
        plural=string_at(names, "plural"),
        scope=string_at(spec, "scope") or ("Namespaced" if legacy else ""),
        legacy=legacy,
        prunes=preserves is False if legacy else preserves is not True,
        has_webhook=string_at(spec, "conversion", "strategy") == "Webhook",
        versions=_versions(resource.data, legacy),
    )


def _versions(data: dict[str, Any], legacy: bool) -> tuple[Version, ...]:
    entries = list(mappings_at(data, "spec", "versions"))
    if legacy and not entries:
        entries = [(("spec", "version"), {"name": dig(data, "spec", "version"), "served": True, "storage": True})]
    versions = []
    for field, entry in entries:
        # v1beta1 may give one schema, and one set of subresources, for all versions.
        holder: FieldPath = ("spec", "validation") if legacy and not entry.get("schema") else (*field, "schema")
        schema_field = (*holder, "openAPIV3Schema")
        subresources_field = (*(("spec",) if legacy and not entry.get("subresources") else field), "subresources")
        versions.append(
            Version(
                name=string_at(entry, "name"),
                served=entry.get("served") is True,
                storage=entry.get("storage") is True,
                field=field,
                schema=mapping_at(data, *schema_field),
                schema_field=schema_field,
                subresources={k: v for k, v in mapping_at(data, *subresources_field).items() if v is not None},
                subresources_field=subresources_field,
            )
        )
    return tuple(version for version in versions if version.name)
