from collections.abc import Iterator

from rules.api.common.old_versions import DEPRECATION_GUIDE, old_objects
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import named

_CLASS = """\
apiVersion: storage.k8s.io/{}
kind: VolumeAttributesClass
metadata:
  name: fast
driverName: disk.example.com
parameters:
  iops: "4000"
"""


@rule(
    "api/deprecated-version",
    "warning",
    reads=["any object"],
    summary="An object uses an API version that is deprecated but still served.",
    what="""\
Reports an object whose version is deprecated at the `kubernetes` target. It is a notice where no removal is
planned, as for Endpoints and OpenShift's DeploymentConfig.""",
    why="Each write draws a warning from the API server, and the manifest stops working when the version is removed.",
    patch="That of `api/removed-version`, and safe in the same cases.",
    example=Example(wrong=_CLASS.format("v1beta1"), right=_CLASS.format("v1"), patch="unsafe"),
    sources=[DEPRECATION_GUIDE],
)
def deprecated_version(snapshot: Snapshot) -> Iterator[Finding]:
    for old in snapshot.shared(old_objects):
        resource, api = old.resource, old.api
        if not api.is_deprecated(snapshot.settings(resource.path).kubernetes):
            continue
        message = f"{named(resource)} in `{resource.api_version}` is deprecated since {api.project} {api.deprecated}."
        warning = f"Warning: {resource.api_version} {resource.kind} is deprecated in v{api.deprecated}+"
        if api.removed:
            message += f" From {api.removed} on it is not served."
            warning += f", unavailable in v{api.removed}+"
        if api.use:
            warning += f"; use {api.use} {resource.kind}"
        yield old.finding(snapshot, message, error=warning, severity=None if api.removed else "notice")
