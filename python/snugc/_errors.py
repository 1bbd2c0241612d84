"""One exception for each of the command's exit codes."""


class Error(Exception):
    """Anything that snugc reports."""

    exit_code = 1


class InvalidInput(Error, ValueError):
    """A file, an array or an option is wrong."""

    exit_code = 2


class Unsupported(Error):
    """The model is valid, but uses what snugc cannot compile."""

    exit_code = 3


class DoesNotFit(Error):
    """No plan fits the memory. The message gives the least size that does."""

    exit_code = 4


class InternalError(Error):
    """A fault in snugc."""

    exit_code = 70


BY_EXIT_CODE = {kind.exit_code: kind for kind in (InvalidInput, Unsupported, DoesNotFit, InternalError)}
