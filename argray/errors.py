"""The one error type for the user's mistakes."""


class UserError(Exception):
    """Bad input or arguments. The message names the file, line and cause; the exit status is 2."""
