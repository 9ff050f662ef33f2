"""Encrypted ad ballots: make, verify, decrypt, tally and audit them."""

import datetime
import os
from collections.abc import Sequence
from typing import Unpack

from ._command import call, call_for_run, call_for_table
from ._types import ArrowStream, Input, Names, Options, Path, Paths, Run, Shard, Summary, Table


class BallotRun(Run):
    """The folder of `verify` or `merge`."""

    @property
    def release(self) -> str:
        """What the trustees get."""
        return os.path.join(self.folder, "release")


def keygen(
    *,
    ads: int,
    out: Path,
    counters: Names | None = None,
    votes: int | None = None,
    lanes: int | None = None,
    lane_bits: int | None = None,
    min_clients: int | None = None,
    max_per_client: int | None = None,
    trustees: int | None = None,
    threshold: int | None = None,
    soundness: int | None = None,
    point_bytes: int | None = None,
    enroller: Path | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Writes `campaign.pub`, its ledger, and each trustee's key and history into `out`."""
    return call(
        "ballots keygen",
        None,
        options,
        ads=ads,
        out=out,
        counters=counters,
        votes=votes,
        lanes=lanes,
        lane_bits=lane_bits,
        min_clients=min_clients,
        max_per_client=max_per_client,
        trustees=trustees,
        threshold=threshold,
        soundness=soundness,
        point_bytes=point_bytes,
        enroller=enroller,
    )


def enroller_keygen(*, out: Path) -> Summary:
    """Writes `enroller.pub`, `enroller.key` and an empty register of clients into `out`."""
    return call("ballots enroller keygen", None, {}, out=out)


def enroller_enrol(
    clients: Input,
    *,
    campaign: Path,
    key: Path,
    make_keys: bool = False,
    out: Path | None = None,
    **options: Unpack[Options],
) -> Table:
    """Certifies one `key` for each `client`, or with `make_keys` writes secret credentials."""
    return call_for_table(
        "ballots enroller enrol",
        clients,
        out,
        options,
        campaign=campaign,
        key=key,
        make_keys=make_keys,
    )


def ceremony_propose(
    *,
    ads: int,
    board: Path,
    state: Path,
    counters: Names | None = None,
    votes: int | None = None,
    lanes: int | None = None,
    lane_bits: int | None = None,
    min_clients: int | None = None,
    max_per_client: int | None = None,
    trustees: int | None = None,
    threshold: int | None = None,
    soundness: int | None = None,
    point_bytes: int | None = None,
    enroller: Path | None = None,
    **options: Unpack[Options],
) -> Summary:
    """The operator proposes a campaign, whose keys the trustees make with `ceremony_step`."""
    return call(
        "ballots ceremony propose",
        None,
        options,
        ads=ads,
        board=board,
        state=state,
        counters=counters,
        votes=votes,
        lanes=lanes,
        lane_bits=lane_bits,
        min_clients=min_clients,
        max_per_client=max_per_client,
        trustees=trustees,
        threshold=threshold,
        soundness=soundness,
        point_bytes=point_bytes,
        enroller=enroller,
    )


def ceremony_step(
    *,
    as_: int | str,
    board: Path,
    state: Path,
    confirm: str | None = None,
    key: Path | None = None,
    campaign: Path | None = None,
    history: Path | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Does all that `"operator"` or a trustee can do now.

    While there is more to do it raises `WaitingForTrusteesError`, whose `summary` says what.
    """
    return call(
        "ballots ceremony step",
        None,
        options,
        as_=as_,
        board=board,
        state=state,
        confirm=confirm,
        key=key,
        campaign=campaign,
        history=history,
    )


def ceremony_repair(
    *,
    as_: int,
    helpers: Sequence[int],
    campaign: Path,
    board: Path,
    state: Path,
    first_window: Names | None = None,
    **options: Unpack[Options],
) -> Summary:
    """A trustee asks the helpers to rebuild its lost key. All then call `ceremony_step`."""
    return call(
        "ballots ceremony repair",
        None,
        options,
        as_=as_,
        helpers=helpers,
        campaign=campaign,
        board=board,
        state=state,
        first_window=first_window,
    )


def cast(
    events: Input,
    *,
    campaign: Path,
    window: str,
    catalog: Path | ArrowStream | None = None,
    credentials: Input | None = None,
    out: Path | None = None,
    **options: Unpack[Options],
) -> Table:
    """The client: encrypts rows of `client`, `bucket`, `ad` and `counter` into ballots."""
    return call_for_table(
        "ballots cast",
        events,
        out,
        options,
        campaign=campaign,
        window=window,
        catalog=catalog,
        credentials=credentials,
    )


def simulate(
    *,
    campaign: Path,
    key: Paths,
    window: str,
    count: int,
    out: Path,
    enroller_key: Path | None = None,
    bucket_count: int | None = None,
    invalid: float | None = None,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Writes `ballots/` and `truth.parquet` into `out`. The ballots verify, but hide nothing."""
    return call(
        "ballots simulate",
        None,
        options,
        campaign=campaign,
        key=key,
        window=window,
        count=count,
        out=out,
        enroller_key=enroller_key,
        bucket_count=bucket_count,
        invalid=invalid,
        seed=seed,
    )


def verify(
    ballots: Input,
    *,
    campaign: Path,
    window: Names,
    out: Path,
    ledger: Path | None = None,
    buckets: Path | ArrowStream | None = None,
    max_rejected: float | None = None,
    max_per_client: int | None = None,
    close: Names | None = None,
    dry_run: bool = False,
    shard: Shard | None = None,
    checkpoint_seconds: int | None = None,
    **options: Unpack[Options],
) -> BallotRun:
    """Gives each row a verdict, sums the ballots that count, and releases the sums.

    Called again on the same files, it resumes an unfinished run or returns a finished one.
    """
    return call_for_run(
        BallotRun,
        "ballots verify",
        ballots,
        out,
        options,
        campaign=campaign,
        window=window,
        ledger=ledger,
        buckets=buckets,
        max_rejected=max_rejected,
        max_per_client=max_per_client,
        close=close,
        dry_run=dry_run,
        shard=shard,
        checkpoint_seconds=checkpoint_seconds,
    )


def merge(
    shards: Paths,
    *,
    campaign: Path,
    out: Path,
    ledger: Path | None = None,
    max_rejected: float | None = None,
    max_per_client: int | None = None,
    close: Names | None = None,
    dry_run: bool | None = None,
    **options: Unpack[Options],
) -> BallotRun:
    """Joins the shards of `verify`. An option left at None is as the shards had it."""
    return call_for_run(
        BallotRun,
        "ballots merge",
        shards,
        out,
        options,
        campaign=campaign,
        ledger=ledger,
        max_rejected=max_rejected,
        max_per_client=max_per_client,
        close=close,
        dry_run=None if dry_run is None else str(dry_run).lower(),
    )


def trustee(
    *,
    campaign: Path,
    key: Path,
    releases: Path,
    inbox: Path | None = None,
    history: Path | None = None,
    **options: Unpack[Options],
) -> Summary:
    """A trustee's night: checks, endorses and decrypts each new release, and delivers its share."""
    return call(
        "ballots trustee",
        None,
        options,
        campaign=campaign,
        key=key,
        releases=releases,
        inbox=inbox,
        history=history,
    )


def endorse(
    release: Path,
    *,
    campaign: Path,
    key: Path,
    out: Path | None = None,
    history: Path | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Checks and endorses an enrolled campaign's release, or raises `CheckFailedError`."""
    return call(
        "ballots endorse", release, options, campaign=campaign, key=key, out=out, history=history
    )


def decrypt(
    release: Path,
    *,
    campaign: Path,
    key: Path,
    out: Path,
    history: Path | None = None,
    endorsements: Paths | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Writes one trustee's share of a release, with proofs."""
    return call(
        "ballots decrypt",
        release,
        options,
        campaign=campaign,
        key=key,
        out=out,
        history=history,
        endorsements=endorsements,
    )


def tally(
    release: Path,
    *,
    campaign: Path,
    shares: Paths,
    catalog: Path | ArrowStream | None = None,
    table: Path | None = None,
    out: Path | None = None,
    **options: Unpack[Options],
) -> Table:
    """Combines the trustees' shares into `window`, `bucket`, `ad`, `counter` and `count`."""
    return call_for_table(
        "ballots tally",
        release,
        out,
        options,
        campaign=campaign,
        shares=shares,
        catalog=catalog,
        table=table,
    )


def audit(
    release: Path,
    *,
    campaign: Path,
    shares: Paths | None = None,
    counts: Path | ArrowStream | None = None,
    ballots: Input | None = None,
    aggregate: int | None = None,
    catalog: Path | ArrowStream | None = None,
    table: Path | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Checks `counts` against `shares`, and sums against `ballots`, or raises `CheckFailedError`."""
    return call(
        "ballots audit",
        release,
        options,
        campaign=campaign,
        shares=shares,
        counts=counts,
        ballots=ballots,
        aggregate=aggregate,
        catalog=catalog,
        table=table,
    )


def init(
    *,
    campaign: Path,
    ledger: Path | None = None,
    operator_key: Path | None = None,
    unsigned: bool = False,
    key: Path | None = None,
    history: Path | None = None,
) -> Summary:
    """Starts a ledger, or with `key` a trustee's history, for a campaign that has none."""
    return call(
        "ballots init",
        None,
        {},
        campaign=campaign,
        ledger=ledger,
        operator_key=operator_key,
        unsigned=unsigned,
        key=key,
        history=history,
    )


def close(
    *,
    campaign: Path,
    window: Names,
    ledger: Path | None = None,
    out: Path | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Closes windows. Their thin buckets are pooled, and released in `out` if there are enough."""
    return call(
        "ballots close", None, options, campaign=campaign, window=window, ledger=ledger, out=out
    )


def withdraw(run: Path, *, campaign: Path, ledger: Path | None = None) -> Summary:
    """Takes back the latest run, by folder or id. No trustee may have been given its release."""
    return call("ballots withdraw", run, {}, campaign=campaign, ledger=ledger)


def status(
    job: Path, *, date: datetime.date | str | None = None, metrics: Path | None = None
) -> Summary:
    """Each night's state, and what is awaited, held and expired."""
    return call("ballots status", job, {}, date=date, metrics=metrics)


def report(
    job: Path,
    *,
    from_: datetime.date | str,
    to: datetime.date | str,
    by: Names | None = None,
    out: Path | None = None,
    **options: Unpack[Options],
) -> Table:
    """Adds up the counts of these nights. It raises `CheckFailedError` if one is not final."""
    return call_for_table("ballots report", job, out, options, from_=from_, to=to, by=by)
