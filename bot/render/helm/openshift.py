"""What a chart that adapts to OpenShift installs there."""

import re

from bot.render.helm.chart import Chart
from bot.render.helm.program import Helm
from bot.render.helm.walking import scalars
from rules.lib.helm.chart import members_of
from rules.lib.helm.values import defaults_of
from rules.lib.yaml.fields import FieldPath

# Those that charts test for.
_APIS = (
    "apps.openshift.io/v1/DeploymentConfig",
    "config.openshift.io/v1/ClusterVersion",
    "project.openshift.io/v1/Project",
    "route.openshift.io/v1/Route",
    "security.openshift.io/v1/SecurityContextConstraints",
)
_API_TEST = r'APIVersions\.Has\W{1,5}\w+\.openshift\.io|"common\.compatibility\.(isOpenshift|renderSecurityContext)"'
_SWITCH = r"(?i)(^|\.)(is|on|use|enable)?_?openshift(\.enabled?|_?enabled)?$"


def on_openshift(helm: Helm) -> Helm | None:
    """The render with OpenShift's APIs and the chart's own switch for it on. None if it has no use for either."""
    switches = _switches(helm.chart)
    texts = (it.text for _, chart in helm.chart.walk() for name, it in chart.files.items() if name[:5] != "crds/")
    if not switches and not any(re.search(_API_TEST, text) for text in texts):
        return None
    versions = (name for api in _APIS for name in (api, api.rpartition("/")[0]))
    return helm._replace(api_versions=[*helm.api_versions, *versions], switched_on=switches)


def _switches(chart: Chart) -> list[FieldPath]:
    """Values such as `openshift.enabled` that are off, also those of its subcharts."""
    return [
        path
        for path, value in scalars(defaults_of(members_of(chart)))
        if value is False and all(isinstance(step, str) for step in path)
        if re.search(_SWITCH, ".".join(map(str, path)))
    ]
