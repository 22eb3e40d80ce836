"""The root of every error that is shown to a person as one line, with no traceback."""


class KernelgateError(Exception):
    """Wrong use or settings. The message names the cause and, where it can, the fix."""

    exit_status = 2


class Incomplete(KernelgateError):
    """Something could not be read or run, so there is no answer."""

    exit_status = 3
