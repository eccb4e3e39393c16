import copy
import random
import warnings

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import logitkit
from logitkit import InputError, LogitkitWarning
from logitkit.workflow import model_file

pytestmark = pytest.mark.filterwarnings("ignore:Filled 2 missing numbers")


@pytest.fixture(scope="module", params=["liked", "colour"])
def model(request, orders):
    return logitkit.fit(orders, request.param)


def test_a_loaded_model_is_the_same_to_the_bit(model, orders, tmp_path):
    model.save(tmp_path / "m.logit")
    loaded = logitkit.load(tmp_path / "m.logit")
    assert np.array_equal(loaded.predict_proba(orders), model.predict_proba(orders))
    assert loaded.coefficients().equals(model.coefficients())
    assert (loaded.summary, repr(loaded)) == (model.summary, repr(model))
    loaded.save(tmp_path / "again.logit")
    assert (tmp_path / "again.logit").read_bytes() == (tmp_path / "m.logit").read_bytes()


def test_the_three_forms_of_prediction_agree(model, orders):
    chances, table = model.predict_proba(orders), model.predict_table(orders, keep=["id"])
    assert table.columns == ["id", "prediction", *(f"p_{name}" for name in model.classes)]
    assert np.array_equal(table[:, 2:].to_numpy(), chances)
    likeliest = [model.classes[code] for code in chances.argmax(axis=1)]
    assert list(model.predict(orders)) == table["prediction"].to_list() == likeliest


def test_evaluating_the_training_data_gives_the_training_scores(model, orders):
    scores, trained = model.evaluate(orders)["scores"], model.summary["train_scores"]
    assert {name: scores[name] for name in trained} == pytest.approx(trained)


def test_coefficients_of_three_classes_reproduce_the_probabilities(numbers):
    model = logitkit.fit(numbers.with_columns(y=np.arange(300) % 3), "y", C=1)
    wide = model.coefficients().pivot("class", index="term", values="coefficient")
    assert wide["term"].to_list() == ["(intercept)", "a", "b", "c"]
    linear = numbers.select(pl.lit(1.0), "a", "b", "c").to_numpy() @ wide.drop("term").to_numpy()
    np.testing.assert_allclose(model.predict_proba(numbers), softmax(linear, axis=1))


def test_unseen_levels_are_reported(orders):
    model = logitkit.fit(orders, "liked", features="colour", C=1)
    with pytest.warns(LogitkitWarning, match="colour") as caught:
        model.predict({"colour": ["mauve", "red"]})
    assert caught[0].filename == __file__


def places(value):
    """Every (container, key) in a document, but only the first items of a list."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield value, key
            yield from places(value[key])


def mutate(document, chance):
    container, key = chance.choice(list(places(document)))
    old = container[key]
    if isinstance(old, np.ndarray) and old.size and chance.random() < 0.7:
        scrambled = old.copy()
        scrambled.view(np.uint8).flat[chance.randrange(old.nbytes)] = 255
        container[key] = chance.choice([old[..., 1:], old[..., ::-1], old.ravel(), scrambled])
    elif chance.random() < 0.2:
        del container[key]
    else:
        others = [None, True, -1, 0, 10**12, 10**400, 1e308, "", "x", [], [[]], {}, np.zeros(2)]
        container[key] = chance.choice(others)


def test_a_file_with_a_true_checksum_and_any_content_works_or_is_refused(model, orders, tmp_path):
    path, chance, refused = tmp_path / "m.logit", random.Random(0), 0
    model.save(path)
    original = model_file.read(path)
    original["summary"]["path"].clear()
    for _ in range(250):
        document = copy.deepcopy(original)
        mutate(document, chance)
        model_file.write(path, document)
        try:
            with warnings.catch_warnings(action="ignore"):
                loaded = logitkit.load(path)
                assert loaded.predict_proba(orders[:5]).shape == (5, len(loaded.classes))
                assert loaded.coefficients().height == loaded.slopes.size + len(loaded.slopes)
        except InputError:
            refused += 1
    assert refused > 100


def test_a_column_may_be_named_like_the_file_s_array_marker(numbers, tmp_path):
    table = numbers.rename({"a": "$array"})
    model = logitkit.fit(table, "y", C=1)
    model.save(tmp_path / "m.logit")
    loaded = logitkit.load(tmp_path / "m.logit")
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
