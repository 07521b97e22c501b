"""What is installed together, and what could not be seen of it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from rules.engine.invented import Invented
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location

if TYPE_CHECKING:
    from rules.lib.helm.chart import Chart
    from rules.lib.helm.values import Given

UnitKind = Literal["plain", "bundle", "catalog", "chart", "kustomization"]
UnitKey = tuple[str, str, str]
Installer = Literal["helm", "kubectl", "argocd", "flux", "olm"]

_INSTALLERS: dict[UnitKind, Installer] = {"chart": "helm", "bundle": "olm"}


class Gap(NamedTuple):
    """Something that was not seen: a remote base, a missing dependency, a file past a limit."""

    path: str
    reason: str


class Failure(NamedTuple):
    """Why a unit did not render, in the tool's words, at the line that the tool names."""

    location: Location
    error: str
    unparsable: bool = False  # The tool ran, but what it wrote is not YAML.


class DeadEnd(NamedTuple):
    """A path of an installer that led into the repository before the change, and now leads nowhere."""

    location: Location
    kind: str
    name: str
    path: str


class Unit:
    def __init__(
        self,
        kind: UnitKind,
        path: str,  # Its folder, "" at the root. For a bundle, the folder that holds the CSV.
        resources: Sequence[Resource] = (),
        variant: str = "",  # Names a chart's further values: their file, or helm's options for them. Or its installer.
        *,
        entry: str = "",  # The `Chart.yaml` or kustomization file that makes the folder a unit.
        inputs: frozenset[str] = frozenset(),  # The files that a kustomization was built from.
        failure: Failure | None = None,
    ) -> None:
        self.kind, self.path, self.variant = kind, path, variant
        self.entry, self.inputs, self.failure = entry, inputs, failure
        self.installer = _INSTALLERS.get(kind, "kubectl")
        self.ordered_in = ""  # The file of the object that has Argo CD or Flux install it.
        self.prunes = True  # False where its installer is told to leave what the unit no longer holds.
        self.forces = False  # Its installer makes anew what cannot be updated.
        self.is_applied = True  # False where it only goes into a bundle, and another unit shows what is applied.
        self.invented: Invented | None = None
        self.values: dict[str, Any] | None = None  # Those that a chart is given beyond its defaults.
        self.command = ""  # It renders a chart with those.
        self.secrets: frozenset[str] = frozenset()  # The passwords and tokens among its values. Both hide them.
        self.is_built = False  # Whether helm or kustomize gave its objects. Without them, those are only made out.
        self.resources = list(resources)
        self.gaps: list[Gap] = []
        self.idle: dict[Gap, str] = {}  # The missing dependencies that install nothing here, with their names.
        self.dormant: list[Resource] = []
        self.created_once: set[Resource] = set()  # Those in a chart's `crds/`, which Helm never updates or deletes.
        self.untyped: list[Resource] = []  # Rendered documents that lack a usable `kind` or `apiVersion`.
        self.repeated_keys: list[tuple[Resource, FieldPath]] = []  # In rendered output.
        self.only_tests = False  # Its values file is there to try a chart's switches.
        self.chart: Chart | None = None  # A chart's files.
        self.given: Sequence[Given] = ()  # The values that the repository lays over its defaults. The last wins.

    @property
    def key(self) -> UnitKey:
        return self.kind, self.path, self.variant

    @property
    def adopts(self) -> bool:
        """Whether it updates an object that was written elsewhere. Helm refuses to take one from another release."""
        return self.installer == "kubectl" or (self.installer in ("argocd", "flux") and self.kind != "chart")

    @property
    def is_whole(self) -> bool:
        """Whether an object that it lacks is absent, and not just unseen. Plain files never show all."""
        return (self.is_built or self.kind == "bundle") and not (self.failure or set(self.gaps) - set(self.idle))

    def hides_more_than(self, other: "Unit") -> bool:
        """Whether it may hold, unseen, what the same unit shows on the other side of the change."""
        if (self.failure and not other.failure) or (other.is_built and not self.is_built):
            return True
        return not {gap.reason for gap in self.gaps} <= {gap.reason for gap in other.gaps}


class RenderedChart(Unit):
    # What it installs on OpenShift, or None if it does not adapt to it. The first call may cost a render.
    on_openshift: Callable[[], Unit | None] = staticmethod(lambda: None)
