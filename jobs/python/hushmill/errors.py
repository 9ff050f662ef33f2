"""The exceptions. A bad row raises none: it gets a verdict."""

from typing import Any


class HushmillError(Exception):
    """The base of them all."""

    summary: dict[str, Any] | None = None
    """The run's summary, if it got as far as writing one."""


class UsageError(HushmillError, ValueError):
    """The job never accepts these arguments."""


class InputError(HushmillError):
    """A file or table is missing, damaged, or not what the job needs."""


class StorageError(HushmillError, OSError):
    """A disk or an object store failed. The same call may succeed later."""


class ServerError(HushmillError):
    """A server could not be reached, or refused."""


class DeviceError(HushmillError):
    """No chosen device can be used."""


class OverBudgetError(HushmillError):
    """`memory` is too small for the job."""


class BusyError(HushmillError):
    """Another run has the output folder or the ledger."""


class ConflictError(HushmillError):
    """The output or the ledger holds something that this run will not replace."""


class ShardError(HushmillError):
    """A merge was given a missing, repeated, unfinished or foreign shard."""


class CheckFailedError(HushmillError):
    """The job worked, and found something false: an audit failed, or too many rows did."""


class WaitingForTrusteesError(HushmillError):
    """Too few trustees have given their shares, or a ceremony has more to do. Call again later."""


class WaitingForOpeningsError(HushmillError):
    """Auctions are held unsigned, because a bid in each is not opened. Call again when more are."""
