from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import safe, unsafe
from rules.engine.pod_pairing import all_pods
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.images import is_dockerfile
from rules.lib.kube.pods import Container, Pod, pods_in
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import dig
from rules.security.common.examples import on_pod
from rules.security.common.faults import fault, fault_key
from rules.security.common.standards import lacks

_WHAT = "image user"
_ROOT_ERROR = "container has runAsNonRoot and image will run as root"
_NAME_ERROR = "container has runAsNonRoot and image has non-numeric user ({}), cannot verify user is non-root"
_CONDITION = "Only if `nonroot` is UID and GID 65532 in the base image."
_DOCKERFILE = "FROM gcr.io/distroless/static:nonroot\nCOPY manager /\nUSER {}\n"
_POD = on_pod("securityContext:\n  runAsNonRoot: true").wrong.replace("example.com/web:1.0", "controller:latest")


@rule(
    "security/image-user",
    "error",
    reads=["workloads", "dockerfiles"],
    summary="A container has `runAsNonRoot`, and its image runs as root or as a named user.",
    what="A container with `runAsNonRoot: true` and no `runAsUser`, whose image is built in the repository by a "
    "Dockerfile that ends as root or as a name. A change to either side is reported.",
    why="The kubelet checks the image's user without looking into the image, so it needs a number. The pod is "
    "admitted and stays in `CreateContainerConfigError`. OpenShift assigns a UID, which hides the fault there.",
    patch="It writes 65532 for `USER nonroot`, which is safe on a distroless base. Other names have no known number.",
    example=Example(
        _DOCKERFILE.format("nonroot:nonroot"),
        _DOCKERFILE.format("65532:65532"),
        path="Dockerfile",
        beside={"deploy/manager.yaml": _POD},
        patch="safe",
    ),
    sources=["https://github.com/kubernetes/kubernetes/blob/master/pkg/kubelet/kuberuntime/security_context_others.go"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    on_dockerfiles: dict[tuple[str, str], Finding] = {}
    for container in _containers_on_image_user([*snapshot.shared(all_pods), *_pods_near_changed_builds(snapshot)]):
        from rules.security.common.builds import Builds, runs_as

        user, dockerfile = snapshot.shared(Builds).user_of(container)
        if user is None or user.is_verifiable:
            continue
        scope = container if container.context.get("runAsNonRoot") else container.pod
        finding = fault(
            container,
            scope.context_field("runAsNonRoot"),
            _WHAT,
            f"has `runAsNonRoot`, but {runs_as(container, user, dockerfile)}, so the kubelet does not start it.",
            error=_ROOT_ERROR if user.uid == 0 else _NAME_ERROR.format(user.name),
            advice="End the Dockerfile with a numeric `USER` other than 0." if dockerfile else "Use its `nonroot` tag.",
            severity="warning" if snapshot.settings(container.pod.resource.path).openshift is True else None,
        )
        if dockerfile:
            lines, is_known = dockerfile.with_numeric_user(), dockerfile.base and dockerfile.base.is_distroless
            fix = safe(lines=lines) if is_known else unsafe(lines=lines, condition=_CONDITION)
            finding = finding.but(fix=fix, grouping=finding.grouping._replace(comment_key=dockerfile.path))
        if dockerfile and dockerfile.path in snapshot.touched:
            # A changed Dockerfile gets the comment, and only one for all copies of the workload.
            key, key_before = (fault_key(container, _WHAT, pod) for pod in (container.pod, container.pod.before))
            moved = finding.but(subject=dockerfile.user_location, field=(), key=key, key_before=key_before)
            on_dockerfiles.setdefault((dockerfile.path, key), moved)
        else:
            yield finding
    yield from on_dockerfiles.values()


def _containers_on_image_user(pods: list[Pod]) -> Iterator[Container]:
    for pod in pods:
        for container in pod.containers if pod.is_complete and not pod.is_windows else ():
            if (
                container.effective("runAsNonRoot") is True
                and lacks(container, "runAsUser")
                and lacks(pod, "runAsUser")
            ):
                yield container


def _pods_near_changed_builds(snapshot: Snapshot) -> Iterator[Pod]:
    """The untouched pods that a changed Dockerfile may break, as they are written."""
    changed = sorted(filter(is_dockerfile, snapshot.touched))
    if not changed:
        return
    from rules.security.common.builds import Builds

    reviewed = {resource.path for resource in snapshot.resources}
    suspects = (
        dockerfile.path
        for dockerfile in snapshot.shared(Builds).dockerfiles(changed)
        if dockerfile.user and not dockerfile.user.is_verifiable
    )
    for path in {snapshot.repository.project(path): path for path in suspects}.values():
        files = snapshot.repository.search(("runAsNonRoot", "runAsUser"), near=path, hints=("manager", "deploy"))
        files = files.widened()
        files.leaves_open("which pods run this image")
        # Nothing is rendered here, so a UID from a kustomize patch cannot be tied to its container.
        if not files.gap and not any("runAsUser" in file.text and _is_patch(file) for file in files):
            resources = (resource for file in files if file.path not in reviewed for resource in file.resources)
            yield from (pod for resource in resources for pod in pods_in(resource))


def _is_patch(file: SourceFile) -> bool:
    if any(not pod.is_complete and not pod.guessed for resource in file.resources for pod in pods_in(resource)):
        return True
    return any(dig(document.data, 0, "op") or dig(document.data, "patches") for document in file.documents)
