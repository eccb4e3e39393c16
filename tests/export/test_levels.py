"""Every cell gets the answer of `predict` or none at all, and the usual ones get an answer."""

import itertools
import random
import unicodedata

import polars as pl
import pytest

WORDS = ["red", "dark red", "it's", "a-b", "NA", "", "a..", "a .", ".", "St. Ives", "fit", "m2"]
NUMBERS = ["0", "1", "-1", "10", "1.5", "-0.5", "0.00001", "1e+20", "3+", "2e10"]
FOREIGN = ["München", "İzmir", "istanbul", "Москва", "ΟΔΟΣ", "Việt", "東京", "ガス", "서울", "हिंदी"]


def model_of(made_up, levels):
    return made_up({"c": levels * 5}, categorical="c")


@pytest.mark.parametrize("levels", [WORDS, NUMBERS, FOREIGN], ids=["words", "numbers", "foreign"])
def test_usual_spellings(engine, agree, made_up, levels):
    forms = [str, str.upper, str.lower, "{}.".format, "  {} ".format, "\t{}\r\n".format]
    forms += ["\ufeff{}\xa0".format, lambda text: text.replace(" ", "   "), "{}x".format]
    # The other spellings of these two are among the cells that get no answer.
    cells = [form(each) for each in levels if each not in ("ΟΔΟΣ", "1e+20") for form in forms]
    cells += levels
    cells += [
        None,
        " ",
        "it’s",
        "−1",
        "Zoë",
        "日本",
        "☃",
        "+01",
        "1.0",
        "1,00",
        "1.50",
        "-0.0",
        "01.",
    ]
    cells += ["1.000000000000000000e+00", "1E+01", "1e1", "1.0.0", "--1", "10.", "1e+20", "100"]
    if levels is FOREIGN:
        cells += [unicodedata.normalize("NFD", text) for text in ("MÜNCHEN", "Việt", "ガス")]
        cells += ["οδος", "ISTANBUL", "İSTANBUL", "izmir"]
    model, frame = model_of(made_up, levels), pl.DataFrame({"c": cells})
    agree(engine(model, frame), model, frame)


@pytest.mark.parametrize(
    ("levels", "pieces"),
    [
        (
            WORDS,
            ["a", "A", ".", " ", "\t", "\x0b", "-", "b", "ﬁ", "t", "m", "²", "ａ", "\u0301", "…"],
        ),
        (NUMBERS, ["0", "1", "5", ".", ",", "-", "+", "e+0", "E-05", " ", "１", "−", "e"]),
        (
            ["é", "ệ", "σς", "i", "İ", "가", "ガ", "e", "\u0628\u064e\u0651", "ß", "²"],
            [*"eEÉêẹ\u0301\u0302\u0323\u0307ΣσςIİ\u1100\u1161ｶﾞカ\u3099\u0628\u064e\u0651ẞ²2"],
        ),
    ],
    ids=["words", "numbers", "foreign"],
)
def test_no_spelling_gets_a_wrong_answer(engine, agree, made_up, levels, pieces):
    draw = random.Random(0)
    cells = ["".join(each) for n in (1, 2, 3) for each in itertools.product(pieces, repeat=n)]
    cells += ["".join(draw.choices(pieces, k=draw.randint(4, 6))) for _ in range(2000)]
    model, frame = model_of(made_up, levels), pl.DataFrame({"c": cells})
    result = engine(model, frame)
    answered = result["prediction"].is_not_null()
    agree(result.filter(answered), model, frame.filter(answered))
    assert answered.filter(frame["c"].str.contains("^[ -DF-df-~]*$")).all()


def test_a_rare_spelling_of_a_level_is_not_taken_for_unseen(engine, made_up):
    result = engine(model_of(made_up, WORDS), pl.DataFrame({"c": ["ｒｅｄ", "m²"]}))
    assert result.rows() == [(None,) * 3] * 2


def test_a_rare_spelling_is_known_if_training_had_it(engine, agree, made_up):
    model = model_of(made_up, ["ｒｅｄ", "Acme™", "m²"])
    frame = pl.DataFrame({"c": ["red", " ｒｅｄ", "Acme™", "ACMEtm", "M²"]})
    agree(engine(model, frame), model, frame)


@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (["1", "2", "30"], [1, 30, 7, None]),
        (NUMBERS, [1.0, -0.0, 1.5, 1e-5, 1e20, 10.0, 2.25, None]),
        ([1 / 3, 0.1 + 0.2, 2.0], [1 / 3, 0.1 + 0.2, 2.0]),
        ([True, False], [True, False, None]),
    ],
)
def test_levels_in_typed_columns(engine, agree, made_up, levels, cells):
    model, frame = model_of(made_up, levels), pl.DataFrame({"c": cells})
    agree(engine(model, frame), model, frame)


def test_thousands_of_levels_with_a_pool(engine, agree, made_up):
    common = [f"shop {at}" for at in range(1200)]
    rare = [f"stall {at}" for at in range(1500)]
    model = made_up({"c": common * 5 + rare}, categorical="c")
    assert len(model.schema.encoder.levels[0].pooled) == len(rare)
    cells = pl.Series([*common, *rare, "shop 1200", "stall"])
    frame = pl.DataFrame({"c": pl.concat([cells, cells.str.to_uppercase()])})
    agree(engine(model, frame), model, frame)
