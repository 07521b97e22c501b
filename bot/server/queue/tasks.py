"""A job as the queue stores it."""

import msgspec

from bot.github.events import Job


class Task(msgspec.Struct, frozen=True):
    """Later releases read what this one stored: only add fields, with defaults."""

    job: Job
    delivery: str  # The webhook's id.
    branch: str = ""  # Tells apart the tasks that one delivery leads to.
    run: int = 0  # How often it was put back.
    failures: int = 0  # How often that was for a fault, as opposed to a rate limit or a shutdown.
    cause: str = ""  # Set once the job has failed for good. All that is left is to say so.

    @property
    def id(self) -> str:
        """The queue stores an id once, so repeated deliveries and repeated retries come to nothing."""
        return f"{self.delivery}{self.branch}#{self.run}" if self.branch or self.run else self.delivery

    def again(self, *, failed: bool = False, cause: str = "") -> "Task":
        return msgspec.structs.replace(
            self, run=self.run + 1, failures=self.failures + failed, cause=cause or self.cause
        )

    def leading_to(self, job: Job) -> "Task":
        return Task(job, self.delivery, f"{self.branch}/{job.key}")

    def log_fields(self) -> dict[str, object]:
        return {"delivery": self.delivery, "repository": self.job.repository, "pull_request": self.job.number}
