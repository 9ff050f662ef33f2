"""Poplar: the strings that many clients hold, from two aggregators that see none of them."""

from typing import Unpack

from ._command import call, call_for_run
from ._types import ClientOptions, Input, Options, Path, Run, Summary, Table


class PoplarRun(Run):
    """The folder of `aggregate`."""

    @property
    def values(self) -> Table:
        """`value`, `count` and `padded`, for each value that reached the threshold."""
        return self._table("values.parquet")


def keygen(
    *,
    bits: int,
    threshold: int,
    out: Path,
    min_reports: int | None = None,
    context: str | None = None,
) -> Summary:
    """Writes `task.pub`, `leader.key` and `helper.key` into `out`."""
    return call(
        "poplar keygen",
        None,
        {},
        bits=bits,
        threshold=threshold,
        out=out,
        min_reports=min_reports,
        context=context,
    )


def shard(
    values: Input, *, task: Path, out: Path, hex: bool = False, **options: Unpack[Options]
) -> Summary:
    """The client: splits each `value` between the tables named by `leader` and `helper`."""
    return call("poplar shard", values, options, task=task, out=out, hex=hex)


def aggregate(
    shares: Input,
    *,
    key: Path,
    helper: str,
    out: Path,
    state: Path | None = None,
    **options: Unpack[ClientOptions],
) -> PoplarRun:
    """The leader: with the helper at that URL, counts each value that enough reports hold."""
    return call_for_run(
        PoplarRun, "poplar aggregate", shares, out, options, key=key, helper=helper, state=state
    )
