class UserError(Exception):
    """The review could not run, for a reason that the user can mend. The message is one clear line."""
