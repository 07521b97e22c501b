from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import safe, unsafe
from rules.engine.pod_pairing import all_pods
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.images import is_dockerfile
from rules.lib.kube.pods import Container
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import mapping_at, strings_at
from rules.security.common.faults import fault

_ADVICE = "Use the {} tag, and `kubectl debug` when you need a shell."
_SHELL_IN_USE = "First see that no command, probe or entry point runs in that shell."
_CONDITION = "Only if neither the program nor a probe or hook starts a shell or another BusyBox tool."
_EXAMPLE = 'FROM gcr.io/distroless/static:{}\nCOPY manager /\nENTRYPOINT ["/manager"]\n'
_HANDLERS = ("livenessProbe", "readinessProbe", "startupProbe")


@rule(
    "security/debug-image",
    "warning",
    reads=["workloads", "dockerfiles"],
    summary="An image is a distroless `debug` variant, which ships a shell.",
    what="A container's `image`, or the base of a Dockerfile's last stage, is `gcr.io/distroless/*` with the tag "
    "`debug` or `debug-nonroot`. Build stages and ephemeral containers are left alone.",
    why="The `debug` tags add BusyBox, and with it the shell and tools that distroless images exist to leave out.",
    patch="Safe where it restores the image that ran before. Otherwise the files cannot show that the program "
    "starts no shell. There is none where a command needs the shell, or a digest pins the image.",
    example=Example(_EXAMPLE.format("debug-nonroot"), _EXAMPLE.format("nonroot"), path="Dockerfile", patch="unsafe"),
    sources=["https://github.com/GoogleContainerTools/distroless#debug-images"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod in snapshot.shared(all_pods):
        for container in pod.containers:
            if ":debug" in container.image and "ephemeralContainers" not in container.field:
                yield from _in_container(container)
    if changed := sorted(filter(is_dockerfile, snapshot.touched)):
        yield from _in_dockerfiles(snapshot, changed)


def _in_container(container: Container) -> Iterator[Finding]:
    from rules.lib.images.reference import Reference, needs_shell

    image = Reference.parse(container.image)
    if tag := image.tag_without_debug:
        handlers = [*map(container.data.get, _HANDLERS), *mapping_at(container.data, "lifecycle").values()]
        commands = [strings_at(handler, "exec", "command") for handler in handlers]
        # A debug image's own entry point is the shell.
        command = strings_at(container.data, "command") or ["sh"]
        in_use = any(map(needs_shell, [command, *commands]))
        field, plain = (*container.field, "image"), f"{image.repository}:{tag}"
        old = container.pod.before
        restores = old and any(each.data == {**container.data, "image": plain} for each in old.containers)
        fix = safe([Set(field, plain)]) if restores else unsafe([Set(field, plain)], condition=_CONDITION)
        yield fault(
            container,
            field,
            "debug image",
            f"runs {code(container.image)}, which ships a shell.",
            advice=_advice(tag, in_use),
            fix=None if in_use or image.digest else fix,
        )


def _in_dockerfiles(snapshot: Snapshot, paths: list[str]) -> Iterator[Finding]:
    from rules.security.common.builds import Builds

    for dockerfile in snapshot.shared(Builds).dockerfiles(paths):
        if dockerfile.base and (tag := dockerfile.base.tag_without_debug):
            lines = () if dockerfile.needs_shell else dockerfile.with_base_tag(tag)
            old = snapshot.before.shared(Builds).dockerfiles([dockerfile.path]) if snapshot.before else []
            # Any other file of the change may be what the shell is for.
            restores = len(snapshot.touched) == 1 and any(it.base == dockerfile.base._replace(tag=tag) for it in old)
            yield Finding(
                dockerfile.base_location,
                (),
                f"The image that {code(dockerfile.path)} builds is based on "
                f"{code(f'{dockerfile.base.repository}:{dockerfile.base.tag}')}, which ships a shell.",
                advice=_advice(tag, dockerfile.needs_shell),
                key="base image",
                fix=safe(lines=lines) if restores else unsafe(lines=lines, condition=_CONDITION),
            )


def _advice(tag: str, shell_in_use: bool) -> str:
    return _ADVICE.format(code(tag)) + (f" {_SHELL_IN_USE}" if shell_in_use else "")
