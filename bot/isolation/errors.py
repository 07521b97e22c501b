from bot.errors import UserError


class ReviewAborted(UserError):
    """The review passed a limit or crashed, and would do so again. `details` is for the operator's log."""

    def __init__(self, cause: str, details: str = "") -> None:
        super().__init__(cause)
        self.details = details


class SandboxError(UserError):
    """The review was lost, perhaps through no fault of its files. It is worth another try."""
