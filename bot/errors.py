class UserError(Exception):
    """The review could not run, for a reason that the user can mend. The message is one clear line."""


class MachineTrouble(UserError):
    """The review was lost through no fault of its files. There is no verdict, and it is worth another try."""
