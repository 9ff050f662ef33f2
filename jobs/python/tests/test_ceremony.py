"""A key ceremony and a repair, through the package's functions."""

import pytest
from hushmill import ballots, errors


def take_turns(board, parties):
    """Steps until all are done. Each confirms the first fingerprint that any party shows."""
    fingerprint, done = None, {}
    for party in parties * 6:
        try:
            done[party] = ballots.ceremony_step(
                as_=party, board=board, state=f"of-{party}", confirm=fingerprint
            )
        except errors.WaitingForTrusteesError as waiting:
            fingerprint = fingerprint or waiting.summary.get("fingerprint")
    return [done[party] for party in parties]


def test_a_ceremony_makes_a_campaign_whose_key_can_be_rebuilt():
    proposed = ballots.ceremony_propose(ads=3, trustees=3, board="board", state="of-operator")
    assert proposed["terms"]["campaign"]["threshold"] == 2
    with pytest.raises(errors.UsageError, match="mistyped"):
        ballots.ceremony_step(as_=1, board="board", state="of-1", confirm="1234")
    (campaign,) = {summary["campaign"] for summary in take_turns("board", ["operator", 1, 2, 3])}

    ballots.ceremony_repair(
        as_=2, helpers=[1, 3], campaign="of-1/campaign.pub", board="repair", state="of-trustee-2"
    )
    rebuilt = take_turns("repair", [1, 3, "trustee-2"])[-1]
    assert rebuilt["campaign"] == campaign
    assert "of-trustee-2/trustee-2.key" in rebuilt["files"]
