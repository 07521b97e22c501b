"""The passwords and tokens among the values that the repository gives a chart."""

from bot.render.helm.chart import data_of
from bot.render.helm.jobs import Job
from rules.lib.helm.secrets import Secrets, secrets_in


def secrets_given(job: Job, earlier: Job | None = None) -> Secrets:
    """Where it does not render, the old side still shows which values go into a Secret."""
    builds = (it for each in (job, earlier) if each for it in (each.build, each.lender) if it)
    objects = [output.document.data for build in builds for output in build.outputs]
    if "secrets" not in job.chart.memo:
        # The defaults are published with the chart, so one that goes into a Secret, such as a file's name, is none.
        job.chart.memo["secrets"] = secrets_in(data_of(job.chart.files.get("values.yaml")), objects, by_flow=False)
    given = secrets_in([each.merged for each in job.setup.given], objects if job.setup.given else ())
    return Secrets(given.texts | job.chart.memo["secrets"].texts)
