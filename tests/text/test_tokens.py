"""What each kind of token makes of a text."""

import random
import re
import string
import sys
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitkit.text import characters
from logitkit.text.corpus import Tokenizer
from logitkit.text.encoder import fit_text
from logitkit.text.settings import TOKENS, TextSettings
from logitkit.text.token_table import END

AWKWARD = (
    "abAB09_ '’-.\t\n\r\0\x1f\x7f\x85\xa0\xadéÉßİıΣςσǅﬁ½²™Ａ𝐀ｶﾞяЯ中文かไม่हिक़्한"
    "\u0301\u0323\u0307\u1112\u1161\u11ab\u200b\u200d\u2028\ufe0f\ufeff\ud800👍🏽\U0010ffff"
)


def tokenize(texts, **settings):
    tokens, blocks = Tokenizer(TextSettings(**settings)).discover(texts)
    names, rows = tokens.strings(), [[]]
    for block in blocks:
        for number in block.tolist():
            if number == END:
                rows.append([])
            else:
                rows[-1].append(names[number])
    return rows[:-1]


def awkward_texts(seed, count=3000):
    generator = random.Random(seed)
    return ["".join(generator.choices(AWKWARD, k=generator.randrange(25))) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("हिन्दी किताबें अच्छी हैं।", "हिन्दी किताबें अच्छी हैं"),
        ("Vitamin D, 5 mg", "vitamin d 5 mg"),
        ("CAFÉ cafe\u0301", "café café"),
        ("don’t Don't 'quoted' dogs' rock'n'roll", "don't don't quoted dogs rock'n'roll"),
        ("这部电影很好，iPhone15也好", "这 部 电 影 很 好 iphone15 也 好"),
        ("ไม่ดี", "ไ ม่ ดี"),
        ("한국어 " + unicodedata.normalize("NFD", "한국어"), "한국어 한국어"),
        ("ОЧЕНЬ хорошо! ΟΔΟΣ", "очень хорошо οδος"),
        ("İstanbul istanbul", "istanbul istanbul"),
        ("ＦＵＬＬ ﬁne 𝐁𝐨𝐥𝐝 ｶﾞ", "full fine bold ガ"),
        ("\ufeffco\xadoperate a\u200bb a\xa0b", "cooperate a b a b"),
        ("good👍🏽❤\ufe0f Acme™", "good 👍 ❤ acme"),
        ("well-made <b>_so_</b>", "well made b so b"),
    ],
)
def test_words(text, expected):
    assert tokenize([text]) == [expected.split()]


def test_case_is_kept_on_request():
    assert tokenize(["Éa İB"], lowercase=False) == [["Éa", "İB"]]


def test_characters_keep_their_accents_and_share_one_space():
    assert tokenize(["E\u0301é \n\t!"], tokens="chars") == [["é", "é", " ", "!"]]


@pytest.mark.parametrize("base", ["x", "ж", "中"])
def test_endless_accents_are_cut_short(base):
    [[word, following]] = tokenize([base + "\u0301\u200d\u0323" * 200_000 + " y"])
    assert (len(word), following) == (31, "y")


@pytest.mark.parametrize("lowercase", [True, False])
def test_sklearn_tokens_on_every_character(lowercase):
    assigned = [c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) != "Cn"]
    texts = [f"a{character}b" for character in assigned if not character > "\U00020100"]
    texts += awkward_texts(0)
    expected = [re.findall(r"\b\w\w+\b", text.lower() if lowercase else text) for text in texts]
    assert tokenize(texts, tokens="sklearn", lowercase=lowercase) == expected


@pytest.mark.parametrize("lowercase", [True, False])
def test_whitespace_tokens_equal_plain_python(lowercase):
    texts = [text.replace("\ud800", "") for text in awkward_texts(1)]
    bare = [text.translate(str.maketrans("", "", string.punctuation)) for text in texts]
    expected = [(text.lower() if lowercase else text).split() for text in bare]
    assert tokenize(texts, tokens="whitespace", lowercase=lowercase) == expected


@pytest.mark.parametrize(
    ("tokens", "pattern"), [("words", r"L(?:[LMD]|A(?=L))*|S[MD]*"), ("chars", r"SM*|_[_M]*")]
)
def test_the_kernel_equals_a_regular_expression_over_kinds(tokens, pattern):
    texts = [text.replace("\ud800", "?") for text in awkward_texts(2)]
    found = tokenize(texts, tokens=tokens)
    table = characters.character_kinds(tokens).table
    for text, row in zip(texts, found, strict=True):
        kinds = "".join("GLSMDA_"[table[ord(character)]] for character in text)
        expected = []
        for match in re.finditer(pattern, kinds):
            kept = "".join(text[i] for i in range(*match.span()) if kinds[i] != "D")
            token = " " if match[0][0] == "_" else kept.lower() if kept.isascii() else kept
            expected.append(characters.standard_spelling(token, tokens, True))
        assert row == expected, ascii(text)


@pytest.mark.parametrize("tokens", ["words", "chars"])
def test_composed_and_decomposed_texts_match(tokens):
    texts = awkward_texts(3)
    composed, decomposed = (
        tokenize([unicodedata.normalize(form, text) for text in texts], tokens=tokens)
        for form in ("NFC", "NFD")
    )
    assert composed == decomposed


@pytest.mark.parametrize("tokens", TOKENS)
@given(st.lists(st.text() | st.text(st.sampled_from(AWKWARD)), max_size=8))
def test_any_text_is_counted_as_it_is_split(tokens, texts):
    settings = TextSettings(tokens=tokens, ngram_range=(1, 2), weighting="count")
    encoder, matrix = fit_text(settings, texts)
    matrix.check_format()
    assert (encoder.transform(texts) != matrix).nnz == 0
    join = ("" if tokens == "chars" else " ").join
    for row, words in zip(matrix.toarray(), tokenize(texts, tokens=tokens), strict=True):
        expected = Counter(words) + Counter(join(words[i : i + 2]) for i in range(len(words) - 1))
        assert {term: n for term, n in zip(encoder.terms, row, strict=True) if n} == expected
