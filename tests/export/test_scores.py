import numpy as np
import polars as pl
import pytest

import logitkit

pytestmark = pytest.mark.filterwarnings("ignore::logitkit.LogitkitWarning")


def customers(class_count):
    random, count = np.random.default_rng(class_count), 400
    age, colour = random.normal(40, 10, count), random.integers(0, 3, count)
    score = age / 10 + colour + random.logistic(size=count)
    ranks = score.argsort().argsort() * class_count // count
    return pl.DataFrame(
        {
            "age": pl.Series(age).scatter([1, 5, 9], None),
            "visits": random.poisson(3, count),
            "seen": 1.7e9 + random.normal(size=count),
            "colour": pl.Series(["red", "green", "blue"]).gather(colour).scatter([2, 5], None),
            "shift": random.normal(size=count),
            "y": [f"class {rank}" for rank in ranks],
        }
    )


@pytest.mark.parametrize("class_count", [2, 3, 77])
def test_a_fitted_model_with_gaps_unseen_levels_and_extreme_scores(engine, agree, class_count):
    frame = customers(class_count)
    model = logitkit.fit(frame, "y", ignore="seen", C=1, validation=0)
    sizes = [1e3, 7.3e3, 7.5e3, 1e4, 1e9, 1e149, 1e-149, 5e-324, 0.0]
    odd = frame.head(18).with_columns(
        age=pl.Series(sizes + [-size for size in sizes]),
        visits=pl.Series([None, 2**40, 0] * 6),
        colour=pl.Series(["mauve", None, "", " RED", "blue.", "NA"] * 3),
    )
    rows = pl.concat([frame.head(60), odd])
    agree(engine(model, rows), model, rows)


def test_no_digit_of_a_timestamp_is_lost(engine):
    frame = customers(2)
    model = logitkit.fit(frame, "y", features="seen", C=1, validation=0)
    model.slopes, model.intercepts = np.array([[1.0]]), np.array([-1.7e9])
    expected = 1 / (1 + np.exp(1.7e9 - frame["seen"].to_numpy()))
    assert engine(model, frame)["p_class 1"].to_numpy() == pytest.approx(expected, abs=1e-12)


def test_the_threshold_and_the_offset_count(engine, agree):
    frame = customers(2)
    model = logitkit.fit(frame, "y", ignore="seen", offset="shift", C=1, validation=0)
    likeliest = model.predict(frame)
    model.threshold = 0.2
    assert (model.predict(frame) != likeliest).any()
    agree(engine(model, frame), model, frame)
    assert (
        engine(model, frame.head(1).with_columns(shift=pl.lit(None, float))).row(0) == (None,) * 3
    )


@pytest.mark.parametrize(("classes", "threshold"), [("ab", None), ("ab", 0.5), ("abc", None)])
def test_ties_fall_as_in_predict(engine, agree, made_up, classes, threshold):
    model = made_up({"x": [0.5, 1.5, 4.0]}, classes)
    model.slopes, model.intercepts = 0 * model.slopes, 0 * model.intercepts
    model.threshold = threshold
    frame = pl.DataFrame({"x": [1.0, None]})
    agree(engine(model, frame), model, frame)


def test_a_number_that_predict_refuses_has_no_answer(engine, made_up):
    model = made_up({"x": [0.5, 1.5, 4.0], "z": [1.0, 7.0, 2.0]}, "abc")
    model.slopes[1:, 0] = 0
    result = engine(model, pl.DataFrame({"x": [np.inf, -np.inf, 1e151, 1.0], "z": 1.0}))
    assert result.null_count().row(0) == (3,) * 4
    assert None not in result.row(3)


def test_nan_is_missing_and_so_is_infinity_in_a_lenient_column(engine, agree, made_up):
    model = made_up({"x": ["0.5", "1.5", "4", "oops"]}, numeric="x")
    frame = pl.DataFrame({"x": [np.nan, np.inf, None, 2.0]})
    agree(engine(model, frame), model, frame)


def test_no_rows_give_no_rows(engine):
    frame = customers(2)
    model = logitkit.fit(frame, "y", ignore="seen", C=1, validation=0)
    assert engine(model, frame.clear()).shape == (0, 3)


def test_a_wide_model(engine, agree, made_up, request):
    width = 70 if "duckdb" in request.node.name else 1600  # It plans slowly.
    values = np.random.default_rng(0).integers(-99, 99, size=(width, 6)) / 8
    columns = {f"x{at}": column.tolist() for at, column in enumerate(values)}
    model, frame = made_up(columns), pl.DataFrame(columns).cast(pl.Float32)
    model.slopes /= 30
    agree(engine(model, frame), model, frame)


def test_names_and_levels_stay_text(engine, agree, made_up):
    names = ["O'Brien\"; --", "a\\", "%s ? $1 :x", "/* select", "prediction", "value0", "x1", "é"]
    levels = [*names, "\\'); --", "\x1b[2J", "a|b", "[a-z]+", "(", "_"]
    columns = {name: levels if at % 2 else np.linspace(0, 9, 14) for at, name in enumerate(names)}
    model = made_up(columns, names[:4], categorical=names[1::2])
    frame = pl.DataFrame(columns)
    agree(engine(model, frame), model, frame)
