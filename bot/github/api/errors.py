"""How a call to GitHub fails. Each message is one line and holds no secret."""


class GitHubError(Exception):
    status = 0  # Of GitHub's answer, where that tells the cause.


class RateLimited(GitHubError):
    """Nothing more may be asked with this credential for `wait` seconds."""

    def __init__(self, wait: float) -> None:
        super().__init__(wait)
        self.wait = wait

    def __str__(self) -> str:
        return f"GitHub's rate limit is reached; it lifts in {self.wait:.0f} s"


class Unavailable(GitHubError):
    """It may work later. If this was a write, it may have taken effect."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Refused(GitHubError):
    """Asking again will not help."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = " ".join(message.split())

    def __str__(self) -> str:
        return f"GitHub answered {self.status}: {self.message}"


class ReplyTooLarge(Refused):
    def __init__(self, limit: int) -> None:
        super().__init__(413, f"GitHub's reply is larger than the limit of {limit >> 20} MB")

    def __str__(self) -> str:
        return self.message
