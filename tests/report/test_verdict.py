import html
import re

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import logitkit

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")


def table(rows, columns, strength, shift=0.0):
    random = np.random.default_rng(3)
    X = random.normal(size=(rows, columns))
    y = strength * X[:, 0] + shift + random.logistic(size=rows) > 0
    return pl.DataFrame(X).with_columns(y=y.astype(int))


def words(markup):
    markup = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(markup).split())


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((2000, 2, 8), {}, ["far better than", "does not overfit", "The fit converged"]),
        ((2000, 2, 1.5), {}, ["clearly better than", "2,000 rows, held out by 5 stratified"]),
        ((400, 300, 0), {}, ["no better than"]),
        ((200, 150, 1), {"C": 100}, ["worse than", "It overfits."]),
        ((16, 1, 1.5), {}, ["too few held-out rows"]),
        ((200, 2, 2), {"C": 1, "validation": 0}, ["has not been tested", "of the training rows"]),
        ((200, 9, 4), {"max_iter": 1, "C": 100}, ["did not converge", "Warning."]),
        ((900, 2, 2, -3), {"class_weight": "balanced"}, ["right for 50.0%", "0.6931 of guessing"]),
    ],
)
def test_the_verdict_fits_the_facts(shape, options, expected):
    said = words(logitkit.fit(table(*shape), "y", **options)._repr_html_())
    assert [phrase for phrase in expected if phrase not in said] == []


def test_guessing_means_the_training_base_rate_on_the_held_out_rows():
    train, test = table(300, 2, 2, -2), table(200, 2, 2, 1)
    y, chances = test["y"], np.full(200, train["y"].mean())
    expected = (
        f"Guessing {metrics.accuracy_score(y, chances > 0.5):.1%} "
        f"{metrics.log_loss(y, chances):.4f} 0.500 "
        f"{metrics.average_precision_score(y, chances):.3f} "
        f"{metrics.brier_score_loss(y, chances):.4f}"
    )
    assert expected in words(logitkit.fit(train, "y", validation=test)._repr_html_())


def test_rare_events_do_not_round_to_perfection():
    rows = table(30_000, 1, 1, -9)
    said = words(logitkit.fit(rows, "y", C=1)._repr_html_())
    assert f"“0” is right for {1 - rows['y'].mean():.3%}" in said


def test_a_loaded_model_writes_the_same_page(tmp_path):
    model = logitkit.fit(table(200, 2, 2), "y", l2=[0, 1])
    model.save(tmp_path / "m.logit")
    model.report(tmp_path / "a.html")
    logitkit.load(tmp_path / "m.logit").report(tmp_path / "b.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"validation": 0}, "No other was tried"),
        ({"l1_ratio": 1, "C": [1e-6, 1e-5]}, "Every coefficient is zero"),
        ({"l1_ratio": 1, "C": 0.05}, "Lasso, C = 0.05. Terms that are not zero: 1 of 2."),
        ({"validation": table(50, 2, 2).filter(y=0)}, "all of one class"),
        ({"validation": table(50, 2, 2).filter(y=1)}, "all of one class"),
    ],
)
def test_a_page_says_why_a_part_is_missing(tmp_path, options, expected):
    logitkit.fit(table(200, 2, 2), "y", **{"C": 1} | options).report(tmp_path / "r.html")
    said = words((tmp_path / "r.html").read_text("utf-8"))
    assert expected in said
    assert not re.search(r"\b(nan|None)\b", said)
