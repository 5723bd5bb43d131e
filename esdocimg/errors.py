"""Failures, each with the exit code that the command line ends on."""


class EsdocimgError(Exception):
    """A failure whose message is written for the user."""

    exit_code = 4


class UsageError(EsdocimgError):
    """The arguments cannot work."""

    exit_code = 2


class UnreadableError(EsdocimgError):
    """One file or picture cannot be read. The message gives the cause; the caller adds the name."""

    exit_code = 3


class FieldError(UsageError):
    """One file's id, tag or field cannot be stored. The message gives the cause; the caller adds the name."""


class MissingDocumentError(FieldError):
    """What was to be changed is not in the store, or was removed meanwhile."""


class StoreError(EsdocimgError):
    """The store is missing, unreachable, not ours, or refused the request."""

    exit_code = 4


class MissingIndexError(StoreError):
    """The store was reached, or is a folder yet to be made, and has no index of that name."""


class DamagedError(StoreError):
    """Part of the store is not as it was written."""

    def __init__(self, what: str, how: str = "is damaged") -> None:
        super().__init__(what, how)
        self.cause = f"{what} {how}"

    def __str__(self) -> str:
        return f"{self.cause}. `esdocimg check --repair` mends what can be mended."


class InternalError(EsdocimgError):
    """A bug in esdocimg, met in a worker process. Its traceback has been logged."""

    exit_code = 70
