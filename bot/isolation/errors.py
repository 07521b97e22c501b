from bot.errors import MachineTrouble, UserError


class ReviewAborted(UserError):
    """The review passed a limit or crashed, and would do so again. `details` is for the operator's log."""

    def __init__(self, cause: str, details: str = "") -> None:
        super().__init__(cause)
        self.details = details


class SandboxError(MachineTrouble):
    """The review's process was lost."""
