"""Migrations of other projects' kinds."""

from collections.abc import Iterator

from rules.lib.kube.resource import Resource
from rules.lib.lifecycle.migration import Migration, NeedsAuthor, moved, replaced
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, dig, mapping_at, mappings_at

_CERTIFICATE_FIELDS: dict[str, FieldPath] = {
    "uriSANs": ("uris",),
    "emailSANs": ("emailAddresses",),
    "keySize": ("privateKey", "size"),
    "organization": ("subject", "organizations"),
}
_CAPITALISED_KEY_FIELDS = {"keyAlgorithm": "algorithm", "keyEncoding": "encoding"}
_DNS_SOLVERS: dict[str, FieldPath] = {"clouddns": ("cloudDNS",), "azuredns": ("azureDNS",), "acmedns": ("acmeDNS",)}


def _certificate(certificate: Resource) -> Iterator[Edit]:
    spec = mapping_at(certificate.data, "spec")
    for old, new in _CAPITALISED_KEY_FIELDS.items():
        if old in spec:
            value = spec[old].upper() if isinstance(spec[old], str) else spec[old]
            yield from replaced(certificate, ("spec", old), ("spec", "privateKey", new), value)
    yield from moved(certificate, ("spec",), _CERTIFICATE_FIELDS)


def _issuer(issuer: Resource) -> Iterator[Edit]:
    for at, _ in mappings_at(issuer.data, "spec", "acme", "solvers"):
        yield from moved(issuer, (*at, "dns01"), _DNS_SOLVERS)


def _certificate_request(request: Resource) -> list[Edit]:
    return moved(request, ("spec",), {"csr": ("request",)})


def _external_secret(secret: Resource) -> list[Edit]:
    spec = dig(secret.data, "spec", "externalSecretSpec") or dig(secret.data, "spec")
    if dig(spec, "target", "template", "engineVersion") == "v1":
        raise NeedsAuthor("Rewrite this template for the v2 engine.")
    return []


MIGRATIONS = {
    "certificate": Migration(
        _certificate,
        "the key's settings are under `privateKey`, and `organization`, `uriSANs` and `emailSANs` are "
        "`subject.organizations`, `uris` and `emailAddresses`.",
        (*_CERTIFICATE_FIELDS, *_CAPITALISED_KEY_FIELDS),
    ),
    "issuer": Migration(_issuer, "DNS solvers are spelled `cloudDNS`, `azureDNS` and `acmeDNS`.", (*_DNS_SOLVERS,)),
    "certificate-request": Migration(_certificate_request, "`csr` is `request`.", ("csr",)),
    "external-secret": Migration(_external_secret, "the v1 template engine is gone."),
}
