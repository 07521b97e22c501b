"""Jobs and CronJobs."""

import re

from rules.lib.apiserver.builtin.validation.checks import (
    all_of,
    at_most,
    checks,
    fields,
    label_key,
    matching,
    needed,
    not_negative,
    one_of,
    spelt,
    unchecked,
    unique,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.apiserver.builtin.validation.schedules import schedule_problem
from rules.lib.apiserver.builtin.validation.workloads import mismatch
from rules.lib.openapi.wording import ELIDED

_COUNTS = "parallelism completions activeDeadlineSeconds backoffLimit ttlSecondsAfterFinished backoffLimitPerIndex"
_LIMITS = "startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit"
# The first parts of the time zone database's names. Which names follow depends on the server's copy.
_AREAS = (
    "Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Brazil|Canada|Chile|Etc|Europe|Indian|Mexico|Pacific|US"
)
_ZONE = rf"(posix/|right/)?(({_AREAS})(/[A-Z][\w+-]*)+|[A-Z][A-Za-z0-9+-]*|posixrules)"

domain_path = matching(
    r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[-\w/.~%!$&'()*+,;=:]+", 'must be a domain-prefixed path (such as "acme.io/foo")'
)

fields("batch/v1.JobSpec", **dict.fromkeys(f"{_COUNTS} maxFailedIndexes".split(), not_negative))
fields("batch/v1.JobSpec", managedBy=all_of(domain_path, at_most(63)))
fields("batch/v1.CronJobSpec", **dict.fromkeys(_LIMITS.split(), not_negative))
fields("batch/v1.PodFailurePolicy", rules=unchecked)
fields("batch/v1.PodFailurePolicyOnExitCodesRequirement", values=needed(unique()))
fields(
    "batch/v1.PodFailurePolicyOnPodConditionsPattern",
    type=spelt(label_key),
    status=written(one_of("False True Unknown")),
)


@checks("batch/v1.JobSpec")
def _job_spec(spec: Node) -> Complaints:
    policy, mode = spec["template"]["spec"]["restartPolicy"], spec["completionMode"]
    if policy.text in ("", "Always"):
        yield policy.required('valid values: "OnFailure", "Never"')
    elif spec["podFailurePolicy"].is_set and policy.text == "OnFailure":
        yield policy.invalid('only "Never" is supported when podFailurePolicy is specified').given(
            spec["podFailurePolicy"]
        )
    if mode.text != "Indexed":
        for node in spec.set_among("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"):
            yield node.invalid("requires indexed completion mode").given(mode)
    elif spec["parallelism"].is_set and not spec["completions"].is_set:
        yield spec["completions"].required("when completion mode is Indexed").given(mode)
    elif spec["maxFailedIndexes"].is_set and not spec["backoffLimitPerIndex"].is_set:
        yield spec["backoffLimitPerIndex"].required("when maxFailedIndexes is specified")
    elif spec["completions"].is_set and spec["maxFailedIndexes"].number > spec["completions"].number:
        yield spec["maxFailedIndexes"].invalid("must be less than or equal to completions").given(spec["completions"])
    if spec["podFailurePolicy"].is_set and spec["podReplacementPolicy"].text == "TerminatingOrFailed":
        yield spec["podReplacementPolicy"].unsupported(["Failed"]).given(spec["podFailurePolicy"])
    for rule in spec["podFailurePolicy"]["rules"]:
        yield from _failure_rule(rule, spec)
    for rule in spec["successPolicy"]["rules"]:
        if not rule["succeededCount"].is_set and not rule["succeededIndexes"].is_set:
            yield rule.required("at least one of succeededCount or succeededIndexes must be specified")
        yield from not_negative(count := rule["succeededCount"])
        if (total := spec["completions"]).is_set and count.number > total.number:
            detail = f"must be less than or equal to {total.number} (the number of specified completions)"
            yield count.invalid(detail).given(total)
        yield from matching(r"(\d+(-\d+)?(,\d+(-\d+)?)*)?", f"error parsing succeededIndexes: {ELIDED}")(
            rule["succeededIndexes"]
        )


def _failure_rule(rule: Node, spec: Node) -> Complaints:
    codes, conditions, pod = rule["onExitCodes"], rule["onPodConditions"], spec["template"]["spec"]
    if codes.is_set and conditions:
        yield rule.invalid("specifying both OnExitCodes and OnPodConditions is not supported")
    elif not codes.is_set and not conditions:
        yield rule.invalid("specifying one of OnExitCodes and OnPodConditions is required")
    if rule["action"].text == "FailIndex" and not spec["backoffLimitPerIndex"].is_set:
        yield rule["action"].invalid("requires the backoffLimitPerIndex to be set").given(spec["backoffLimitPerIndex"])
    names = [container["name"] for group in ("containers", "initContainers") for container in pod[group]]
    if codes["containerName"].is_set and codes["containerName"].text not in [name.text for name in names]:
        detail = "must be one of the container or initContainer names in the pod template"
        yield codes["containerName"].invalid(detail).given(*names, pod["containers"])
    values = codes["values"].value or []
    if codes["operator"].text == "In" and 0 in values:
        yield codes["values"].invalid("must not be 0 for the In operator", 0).given(codes["operator"])
    if values != sorted(values):
        yield codes["values"].invalid("must be ordered")


@checks("batch/v1.Job")
def _job(job: Node) -> Complaints:
    name, spec = job["metadata"]["name"], job["spec"]
    selector, own = spec["selector"], spec["template"]["metadata"]["labels"]
    if spec["manualSelector"]:
        yield from mismatch(selector, own) if selector.is_set else [selector.required()]
        return
    if len(name.text) > 63:  # It becomes a label of the pods.
        yield name.invalid("must be no more than 63 characters").at(spec, ".template.labels")
    if selector["matchLabels"] and not any(
        it.key.endswith(("controller-uid", "job-name")) for it in selector["matchLabels"]
    ):
        yield selector.invalid("`selector` not auto-generated").given(spec["manualSelector"])


@checks("batch/v1.CronJob")
def _cron_job(cron_job: Node) -> Complaints:
    name, spec = cron_job["metadata"]["name"], cron_job["spec"]
    if len(name.text) > 52:
        yield name.invalid("must be no more than 52 characters")
    if spec["schedule"] and (problem := schedule_problem(spec["schedule"].text)):
        yield spec["schedule"].invalid(problem)
    zone = spec["timeZone"]
    if zone.is_set and (zone.text == "Local" or not re.fullmatch(_ZONE, zone.text)):
        yield zone.invalid(f"unknown time zone {zone.text}")
    job = spec["jobTemplate"]["spec"]
    if job["completionMode"].text == "Indexed" and not job["completions"].is_set:
        yield job["completions"].required("when completion mode is Indexed").given(job["completionMode"])
    if job["selector"].is_set:
        yield job["selector"].invalid("`selector` will be auto-generated")
    if job["manualSelector"]:
        yield job["manualSelector"].complaint('Unsupported value: true: supported values: "nil", "false"')
