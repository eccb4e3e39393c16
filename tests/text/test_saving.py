"""The saved form of text features, and vocabulary files."""

import json

import numpy as np
import pytest

from logitkit import InputError
from logitkit.text.encoder import TextEncoder, fit_text
from logitkit.text.settings import TextSettings, read_vocabulary

TEXTS = ["Très bon film, très bon", "pas un bon film", None, "很好 <script> =1+1"]


def saved(**settings):
    encoder, matrix = fit_text(TextSettings(**settings), TEXTS)
    meta, arrays = encoder.state()
    return encoder, matrix, json.loads(json.dumps(meta)), arrays


@pytest.mark.parametrize(
    "settings",
    [
        {"ngram_range": (1, 3), "sublinear_tf": True, "stop_words": {"un"}},
        {"ngram_range": (2, 3), "tokens": "chars", "weighting": "binary", "min_df": np.int64(2)},
        {"ngram_range": (1, 2), "vocabulary": ["Bon film", "très"]},
        {"ngram_range": (1, 2), "min_df": 5},
    ],
    ids=str,
)
def test_round_trip(settings):
    encoder, matrix, meta, arrays = saved(**settings)
    for array in arrays.values():
        array.flags.writeable = False
    loaded = TextEncoder.from_state(meta, arrays)
    assert (loaded.settings, loaded.terms) == (encoder.settings, encoder.terms)
    np.testing.assert_array_equal(loaded.transform(TEXTS).toarray(), matrix.toarray())
    positions = np.arange(loaded.term_count)[::-2]
    assert loaded.terms_at(positions) == encoder.terms[::-2]


def test_the_saved_form_keeps_its_meaning():
    meta = {
        "ngram_range": [1, 2],
        "min_df": 2,
        "max_df": 1.0,
        "max_features": None,
        "vocabulary": None,
        "lowercase": True,
        "stop_words": None,
        "tokens": "words",
        "weighting": "tfidf",
        "sublinear_tf": False,
    }
    arrays = {
        "tokens": np.frombuffer("bon\ntrès\n".encode(), np.uint8),
        "terms": np.array([[0, 1], [-1, 0]], np.int32),
        "idf": np.array([1.5, 4.0]),
    }
    encoder = TextEncoder.from_state(meta, arrays)
    assert encoder.terms == ["bon", "très bon"]
    np.testing.assert_allclose(encoder.transform(["TRÈS bon, bon"]).toarray(), [[0.6, 0.8]])


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("tokens", lambda _: None, "missing"),
        ("tokens", lambda tokens: tokens[:-1], "cut short"),
        ("tokens", lambda tokens: np.insert(tokens, 0, 10), "empty"),
        ("tokens", lambda tokens: np.insert(tokens, 0, 0xF0), "UTF-8"),
        ("tokens", lambda tokens: np.tile(tokens, 2), "token is repeated"),
        ("terms", lambda terms: terms.astype(float), "wrong kind"),
        ("terms", lambda terms: terms[:1], "do not fit"),
        ("terms", lambda terms: terms[::-1], "do not fit"),
        ("terms", lambda terms: terms + 1000, "unknown token"),
        ("terms", lambda terms: terms - 1000, "unknown token"),
        ("terms", lambda terms: terms * 0, "term is repeated"),
        ("idf", lambda idf: idf[1:], "weights"),
        ("idf", lambda idf: idf * np.nan, "weights"),
        ("idf", lambda idf: idf * 0, "weights"),
    ],
)
def test_damaged_arrays_are_refused(name, damage, message):
    _, _, meta, arrays = saved(ngram_range=(1, 2))
    with pytest.raises(InputError, match=message):
        TextEncoder.from_state(meta, {**arrays, name: damage(arrays[name])})


def test_any_damage_is_refused_or_leaves_a_sound_encoder():
    _, _, meta, arrays = saved(ngram_range=(1, 3))
    generator = np.random.default_rng(0)
    values = [None, -1, 0.5, 10**30, "x", [], {}, [1, 99], ["x"], [[1]], {"a": []}, True]
    cases = [({**meta, key: value}, arrays) for key in [*meta, "other"] for value in values]
    for name in list(arrays) * 150:
        damaged = arrays[name].copy()
        damaged.reshape(-1).view(np.uint8)[generator.integers(damaged.nbytes)] = generator.integers(
            256
        )
        cases.append((meta, {**arrays, name: damaged}))
    refused = 0
    for case in cases:
        try:
            encoder = TextEncoder.from_state(*case)
        except InputError:
            refused += 1
            continue
        matrix = encoder.transform(TEXTS)
        matrix.check_format()
        assert np.isfinite(matrix.data).all()
        assert len(encoder.terms) == matrix.shape[1]
    assert 0 < refused < len(cases)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("words.json", '["très", "not good"]'),
        ("words", '\ufeff\n[\n"très",\n"not good"\n]'),
        ("words.txt", "très\nnot good"),
        ("words.txt", "\ufefftrès \r\n\r\n not good\r\n"),
    ],
)
def test_vocabulary_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_vocabulary(tmp_path / name) == ["très", "not good"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"", "one word a line"),
        (b'["a", 1]', "JSON list"),
        (b'{"a": 0}', "JSON list"),
        (b'["a",', "not valid JSON"),
        ("très".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_bad_vocabulary_files(tmp_path, content, message):
    path = tmp_path / "words.txt"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=rf"(?=.*words\.txt).*{message}"):
        read_vocabulary(path)
