import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitkit.selection.grids import GivenGrid, LassoGrid, RidgeGrid, SpacedGrid

GRID = RidgeGrid(first=1.0, turns_from=0, levels_from=0)


def walk(grid, loss):
    losses = {}
    while Cs := grid.next_Cs(losses):
        assert not set(Cs) & set(losses)
        losses |= {C: loss(C) for C in Cs}
    return losses


@given(st.floats(-6, 6))
def test_the_automatic_grid_extends_either_way_and_ends_near_the_best(best_power):
    losses = walk(GRID, lambda C: 0.3 + 0.05 * (math.log10(C) - best_power) ** 2)
    assert min(losses.values()) < 0.3 * 1.01
    assert len(losses) <= abs(best_power) + 5


def test_it_stops_where_the_loss_levels_off():
    assert list(walk(GRID, lambda C: 0.3 + 0.01 / C)) == [1, 10, 100, 1000]


def test_it_walks_on_to_the_small_columns_past_a_level_stretch():
    grid = RidgeGrid.for_columns(np.array([1e12, 1.0]), total_weight=500)
    losses = walk(grid, lambda C: 0.3 + 0.3 / (1 + 100 * C))
    assert min(losses.values()) < 0.301


@given(st.integers(0, 999))
def test_it_ends_on_any_curve(seed):
    random = np.random.default_rng(seed)
    assert 2 <= len(walk(GRID, lambda C: random.random())) <= 40


@given(st.floats(0, 6))
def test_the_lasso_grid_walks_just_past_the_best(best_power):
    losses = walk(LassoGrid(1.0, 0, 1e9), lambda C: 0.3 + 0.05 * (math.log10(C) - best_power) ** 2)
    assert min(losses.values()) < 0.3 * 1.002
    assert math.log10(max(losses)) < best_power + 0.8


@given(st.floats(-6, 6), st.integers(2, 30))
def test_a_spaced_grid_is_extended_to_the_best(best_power, count):
    grid = SpacedGrid.between(0.1, 10, count)
    losses = walk(grid, lambda C: 0.3 + 0.05 * (math.log10(C) - best_power) ** 2)
    assert len(losses) >= count
    assert min(losses.values()) <= 0.3 + 0.05 * (1 if count == 2 else 0.25) + 1e-9


@pytest.mark.parametrize("grid", [GRID, LassoGrid(1.0, 0, 0), SpacedGrid.between(0.1, 10, 5)])
@given(st.integers(0, 999))
def test_undefined_scores_never_lead_to_an_undefined_penalty(grid, seed):
    random = np.random.default_rng(seed)
    assert np.isfinite(
        list(walk(grid, lambda C: [random.random(), math.inf][random.integers(2)]))
    ).all()


def test_a_given_grid_runs_from_strong_to_weak():
    assert list(walk(GivenGrid([math.inf, 1, 0.1, 1]), math.exp)) == [0.1, 1, math.inf]


@pytest.mark.parametrize(
    ("Cs", "best", "advice"),
    [
        ([1, 2, 3], 1, "a stronger one"),
        ([1, 2, 3], 3, "a weaker one"),
        ([1, 2, 3], 2, None),
        ([1, math.inf], math.inf, None),
        ([1], 1, None),
    ],
)
def test_a_given_grid_says_when_the_best_may_lie_beyond_it(Cs, best, advice):
    said = GivenGrid(Cs).advice(best)
    assert said is None if advice is None else advice in said
