import numpy as np
import polars as pl
import pytest
from scipy.special import logit, softmax

import logitkit

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")


@pytest.fixture(scope="module")
def two(orders):
    return logitkit.fit(orders, "liked", C=1)


@pytest.fixture(scope="module")
def three(orders):
    return logitkit.fit(orders, "colour", C=1)


def sums(parts):
    totals = np.bincount(parts["row"], parts["contribution"])
    np.testing.assert_allclose(totals[parts["row"]], parts["score"], atol=1e-12)
    return totals


@pytest.mark.parametrize("top", [1, 3, None])
@pytest.mark.parametrize(("label", "column"), [(None, 1), ("No ", 0)])
def test_contributions_add_up_to_the_log_odds(two, orders, top, label, column):
    rows = orders.with_columns(pl.col("colour").replace("red", "mauve"))
    parts = two.explain(rows, top=top, label=label)
    np.testing.assert_allclose(sums(parts), logit(two.predict_proba(rows)[:, column]), atol=1e-10)
    assert ("(other terms)" in parts["term"]) == (top is not None)


def test_the_terms_shown_are_the_strongest_each_way(two, orders):
    def named(parts):
        return parts.filter(~pl.col("term").str.starts_with("("))["term"].to_list()

    every, few = two.explain(orders[:1], top=None), two.explain(orders[:1], top=2)
    ranked = named(every.sort("contribution", descending=True, maintain_order=True))
    assert named(few) == ranked[:2] + ranked[-2:]


def test_each_of_many_classes_can_be_explained(three, orders):
    scores = np.column_stack([sums(three.explain(orders, label=name)) for name in three.classes])
    np.testing.assert_allclose(softmax(scores, axis=1), three.predict_proba(orders))
    first = three.explain(orders).unique("row", maintain_order=True)
    assert first["class"].to_list() == list(three.predict(orders))
    np.testing.assert_allclose(first["probability"], three.predict_proba(orders).max(axis=1))


def test_a_number_counts_from_its_mean_and_an_offset_is_a_part(numbers):
    model = logitkit.fit(numbers, "y", offset="c", C=1)
    row = numbers[:1].with_columns(b=0.0)
    parts = dict(model.explain(row).select("term", "contribution").iter_rows())
    slope = model.coefficients().filter(term="b")["coefficient"].item()
    assert parts["b"] == pytest.approx(-slope * numbers["b"].mean())
    assert parts["(offset)"] == row["c"].item()
    assert sum(parts.values()) == pytest.approx(logit(model.predict_proba(row)[0, 1]))


@pytest.mark.parametrize("standardize", [True, False])
def test_terms_are_ranked_fairly_across_units(numbers, standardize):
    terms = logitkit.fit(numbers, "y", C=1e9, standardize=standardize).explain()
    assert terms["term"].to_list() == ["a", "c", "b"]
    deviations = [numbers[name].std(ddof=0) for name in terms["term"]]
    np.testing.assert_allclose(terms["per_sd"], terms["coefficient"].to_numpy() * deviations)


def test_no_rows_give_no_parts(two, orders):
    assert two.explain(orders[:0]).height == 0
