"""What `/metrics` shows. No label names a repository or a person."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

QUEUE_DEPTH = Gauge("manifest_review_queue_depth", "Unfinished jobs of all processes, by state.", ["state"])
DATABASE_UP = Gauge("manifest_review_database_up", "Whether the database answers.")
WEBHOOKS = Counter("manifest_review_webhooks", "Webhooks received, by what became of them.", ["result"])
CAUGHT_UP = Counter("manifest_review_caught_up", "Missed webhooks whose jobs were stored later.")
JOBS = Counter("manifest_review_jobs", "Jobs that ran to their end, by outcome.", ["outcome"])
REVIEW_SECONDS = Histogram(
    "manifest_review_review_duration_seconds",
    "Time from the start of a job to its published result.",
    buckets=(0.25, 0.5, 1, 1.5, 2.5, 5, 10, 30, 60, 120, 300),
)
FINDINGS = Counter("manifest_review_findings", "Findings newly posted.", ["rule", "severity"])
API_CALLS = Counter("manifest_review_api_calls", "Calls to GitHub. Status 0 is no answer.", ["method", "status"])
FAILURES = Counter("manifest_review_failures", "Runs of a job that did not reach their end, by cause.", ["cause"])

for _cause in "rate_limited", "unavailable", "machine", "refused", "aborted", "internal", "interrupted", "lost":
    FAILURES.labels(_cause)  # A series that starts at zero can be alerted on from its first failure.
WEBHOOKS.labels("unreadable")


def count_api_call(method: str, status: int) -> None:
    API_CALLS.labels(method, status).inc()


def totals(metric: Counter | Gauge) -> dict[str, int]:
    """The values of a metric with one label."""
    return {
        label: int(sample.value)
        for family in metric.collect()
        for sample in family.samples
        for label in sample.labels.values()
    }
