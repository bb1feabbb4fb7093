"""The errors that front ends turn into one message and an exit code."""


class RbankError(Exception):
    """A wrong call, or an input or pool that cannot be read. The message says where, why and what to do."""

    exit_code = 2


class NoLessonError(RbankError):
    """A reply was read, and holds no lesson."""

    exit_code = 1
