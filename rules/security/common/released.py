"""An image with a version for its tag was built at a release, and the Dockerfile may have changed since."""

from typing import TYPE_CHECKING

from rules.engine.snapshot import Snapshot
from rules.lib.images import is_dockerfile
from rules.lib.images.reference import Reference
from rules.lib.kube.pods import Container
from rules.lib.patterns import lazy_pattern

if TYPE_CHECKING:
    from rules.lib.images.dockerfile import Dockerfile

_VERSION = lazy_pattern(r"\d+\.\d+[\d.]*")


def release_casts_doubt(snapshot: Snapshot, container: Container, dockerfile: "Dockerfile | None") -> bool:
    """Whether the latest release's Dockerfile does not end as a number other than 0.

    With no `dockerfile` known to build the image, any of those in a release of the image's own version may be it.
    """
    version = _VERSION.search(Reference.parse(container.image).tag)
    path = container.pod.resource.path
    project = snapshot.repository.project(path)
    if not version or not any(map(is_dockerfile, snapshot.repository.below(project))):
        return False
    from rules.lib.images.dockerfile import Dockerfile

    for release in snapshot.releases(dockerfile.path if dockerfile else path)[:1]:
        if dockerfile or version[0] in _VERSION.findall(release.tag):
            paths = [dockerfile.path] if dockerfile else filter(is_dockerfile, release.repository.below(project))
            users = [Dockerfile(file).user for file in release.repository.files(paths)]
            return bool(users) and not any(user and user.is_verifiable for user in users)
    return False
