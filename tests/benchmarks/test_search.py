import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.search import Trial, least_effort


def peer(needed, curve=1.0, limit=float("inf")):
    """Takes a second per unit of effort, and first reaches the target at `needed`."""

    def attempt(effort):
        if effort > limit:
            return Trial(effort, limit, None)
        return Trial(effort, effort, 1e-6 ** ((effort / (needed - 0.5)) ** curve))

    return attempt


@given(st.integers(1, 3000), st.floats(0.3, 3), st.integers(1, 30))
def test_a_peer_is_charged_at_most_five_percent_more_effort_than_it_needs(needed, curve, first):
    trial = least_effort(peer(needed, curve), first, patience=1e6)
    assert trial.reached
    assert needed <= trial.effort <= needed / 0.95


@given(st.integers(1, 300), st.floats(0.3, 3), st.integers(1, 30), st.integers(1, 100))
def test_a_peer_is_abandoned_only_if_it_needs_longer_than_reported(needed, curve, first, patience):
    trial = least_effort(peer(needed, curve, limit=1.5 * patience), first, patience)
    assert trial.reached or needed > max(0.95 * trial.seconds, 0.8 * patience)


@pytest.mark.parametrize("gap", [1e-3, float("inf")])
def test_the_search_ends_for_a_peer_that_never_gets_there(gap):
    assert not least_effort(lambda effort: Trial(effort, 0.01, gap), 4, patience=1).reached
