"""A conversion webhook's `caBundle` that is no certificate. What comes of it depends on the CRD that is installed."""

import binascii
import re
from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import safe, unsafe
from rules.lib.apiserver.definition import Definition
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.resource import named
from rules.lib.kube.versions import KubeVersion
from rules.lib.yaml.edits import Remove
from rules.lib.yaml.fields import FieldPath, mapping_at, string_at

_FIELD: FieldPath = ("spec", "conversion", "webhook", "clientConfig", "caBundle")
_CHECKED_SINCE = (1, 31)
_CERTIFICATE = rb"(?m)^-----BEGIN CERTIFICATE-----\s+MI[\w+/=\s]+-----END CERTIFICATE-----"
_INJECTORS = ("cert-manager.io/inject-", "service.beta.openshift.io/inject-cabundle")


def ca_bundle_faults(new: Definition, old: Definition | None, kubernetes: KubeVersion) -> Iterator[Finding]:
    crd, text = new.resource, _text(new)
    if not new.has_webhook or is_placeholder(text) or re.fullmatch(r"[A-Z]+(_[A-Z]+)+", text):
        return
    content = _decoded(text)
    is_refused = True
    if content is None:
        effect, error = "is not base64, so the API server refuses the CRD", "illegal base64 data"
    elif kubernetes >= _CHECKED_SINCE and _is_no_certificate(content):
        error = "unable to load root certificates: unable to parse bytes as PEM block"
        is_refused = old is not None and not _is_no_certificate(_decoded(_text(old)))
        effect = "holds no certificate, so " + (
            "the API server refuses the upgrade wherever the CRD is installed"
            if is_refused
            else "the CRD is not served until one is put in, and from then on it cannot be applied again"
        )
    else:
        return
    is_injected = any(key.startswith(_INJECTORS) for key in mapping_at(crd.data, "metadata", "annotations"))
    edits = [Remove(_FIELD)]
    yield Finding(
        crd,
        _FIELD,
        f"The `caBundle` of {named(crd)} {effect}.",
        error=error,
        advice="Leave the field out: whatever injects the certificate needs no placeholder.",
        severity=None if is_refused else "warning",
        key=f"caBundle:{error}",
        fix=safe(edits) if is_injected else unsafe(edits, condition="Only if no script looks for this text."),
    )


def _text(definition: Definition) -> str:
    return string_at(definition.resource.data, *_FIELD)


def _decoded(text: str) -> bytes | None:
    try:
        return binascii.a2b_base64(re.sub("[\r\n]", "", text), strict_mode=True)
    except ValueError:
        return None


def _is_no_certificate(content: bytes | None) -> bool:
    """An empty bundle is fine: the system's roots are used."""
    return bool(content and not re.search(_CERTIFICATE, content))
