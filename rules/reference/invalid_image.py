from collections.abc import Iterator

from rules.engine.finding import Cause, Finding, Grouping
from rules.engine.pod_pairing import all_pods
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import holds_stand_in
from rules.lib.kube.pods import Container
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code
from rules.reference.common import examples

_PART = r"[a-z0-9]++(?:(?:__|[._]|-++)[a-z0-9]++)*+"
_HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*+(?::\d++)?"
_IMAGE = lazy_pattern(rf"(?a)(?:{_HOST}/)?{_PART}(?:/{_PART})*+(?::\w[\w.-]{{0,127}})?(?:@[A-Za-z][\w+.-]*+:\w++)?")
# Other characters, a word in capitals and ko's scheme are there to be replaced.
_TO_REPLACE = lazy_pattern(r"[^\w./:@+-]|^ko://|(?<![A-Za-z])[A-Z]{2,}+(?![a-z])|^[_.-]*$|\.\.\.")
_EMPTY_PART = lazy_pattern(r"(?:^|[/:@])(?:[/:@]|$)")


@rule(
    "reference/invalid-image",
    "error",
    reads=["workloads"],
    summary="The name of an image is malformed, so no node can pull it.",
    what="""\
Reports two tags, a `+` in the tag, a digest in the place of a tag, a capital letter in the path, and the like. A part
that is empty is reported only if the container had a whole name before. In a chart that is a warning, since users or
the release may fill it in. No registry is asked whether the image exists.""",
    why="The API server takes any text. The pod is admitted, and stays in `InvalidImageName`.",
    example=Example(examples.DEPLOYMENT.replace(":1.0", ":1.0+build.7"), examples.DEPLOYMENT),
    sources=["https://github.com/distribution/reference/blob/main/regexp.go"],
)
def invalid_image(snapshot: Snapshot) -> Iterator[Finding]:
    for container in (it for pod in snapshot.shared(all_pods) if not pod.guessed for it in pod.containers):
        image, resource = container.image, container.pod.resource
        if _IMAGE.fullmatch(image) or _TO_REPLACE.search(image) or holds_stand_in(image):
            continue
        unit, was, lacks_part = snapshot.unit_of(resource), _old_image(container), _EMPTY_PART.search(image)
        is_chart = unit is not None and unit.kind == "chart"
        # A missing dependency's helpers only seem to name an image.
        if (unit and is_chart and not unit.is_whole) or (lacks_part and not _IMAGE.fullmatch(was)):
            continue
        if unit and unit.invented and any(_is_only_a_mark(it.value, image) for it in unit.invented.settings):
            continue
        yield Finding(
            resource,
            (*container.field, "image"),
            f"{container.label} has {code(image)} for its image, which is no image's name. Its pods cannot start.",
            error="InvalidImageName",
            advice="Write it as `registry/path:tag@digest`, with the path in lower case.",
            severity="warning" if is_chart and lacks_part else None,
            key=f"{container.pod.name}/{container.old_name}",
            cause=Cause(was=was, now=image),
            grouping=Grouping(fault_key=image, is_copy=container.pod.is_in_csv),
        )


def _old_image(container: Container) -> str:
    olds = container.pod.before.containers if container.pod.before else []
    return next((it.image for it in olds if it.name == container.old_name), "")


def _is_only_a_mark(value: object, image: str) -> bool:
    """To meet a test such as `hasPrefix "/"`, a value is made up that is nothing more than that."""
    return isinstance(value, str) and value != "" and value in image and bool(_EMPTY_PART.search(value))
