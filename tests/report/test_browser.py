"""The report as a reader meets it, in Chromium."""

import base64
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from sklearn.metrics import confusion_matrix

import logitkit

ODD = ["</script><script>document.title=1</script>", "$x^$", "O'Brien\"; --", "<!--", "评论\x00"]


def written(model, factory):
    path = factory.mktemp("report") / "report.html"
    model.report(path)
    return path


def cells(page, table):
    script = "return [...arguments[0].rows].map(row => [...row.cells].map(c => c.textContent))"
    return page.execute_script(script, page.find_element(By.CSS_SELECTOR, f"{table} tbody"))


def figure(text):
    return float(text.replace("−", "-").replace(",", ""))


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    random = np.random.default_rng(0)
    x, shop = random.normal(size=1600), random.integers(0, 30, 1600)
    y = np.where(x + shop % 2 + random.logistic(size=1600) > 1, "yes", "no")
    rows = pl.DataFrame({"x": 1000 * x, "shop": [f"shop {code}" for code in shop], "y": y})
    model = logitkit.fit(rows[:400], "y", validation=rows[400:], threshold=0.3)
    return model, rows[400:], written(model, tmp_path_factory)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    random = np.random.default_rng(1)
    codes = np.arange(1200) % 40
    words = np.column_stack([(codes + (random.random(1200) < 0.2)) % 40 for _ in range(2)])
    words = np.hstack([words, random.integers(40, 400, (1200, 8))])
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    names = [f"a_class_with_a_very_long_name_that_has_no_space_{code}" for code in codes]
    model = logitkit.fit({"text": texts, "y": names}, "y", validation=0.3)
    return model, written(model, tmp_path_factory)


@pytest.mark.parametrize("width", [1200, 360])
def test_pages_fit_and_have_their_pictures(visit, two, many, width):
    for path, pictures in ((two[2], 7), (many[1], 6)):
        page = visit(path, width)
        assert len(page.find_elements(By.TAG_NAME, "img")) == pictures
        assert "better than always guessing" in page.find_element(By.CLASS_NAME, "lead").text
        assert not page.find_elements(By.ID, "mistakes")


def test_the_slider_starts_at_the_threshold_and_counts_exactly(visit, two):
    model, held_out, path = two
    page, chances, seen = visit(path), model.predict_proba(held_out)[:, 1], []
    for keys in ("", Keys.RIGHT * 9, Keys.HOME, Keys.END):
        page.find_element(By.ID, "threshold").send_keys(keys)
        seen.append(float(page.find_element(By.CSS_SELECTOR, "[data-show=threshold]").text))
        expected = confusion_matrix(held_out["y"] == "no", chances < seen[-1])
        assert [list(map(figure, row[1:])) for row in cells(page, ".slider")] == expected.tolist()
    assert seen[2] < 0.3 == seen[0] < seen[1] < seen[3]


def test_coefficients_can_be_searched_sorted_and_paged(visit, two):
    model, _, path = two
    page, table, expected = visit(path), "#coefficient-table", dict(model.coefficients().rows())
    assert [row[0] for row in cells(page, table)[:2]] == ["(intercept)", "x"]
    heading = page.find_elements(By.CSS_SELECTOR, f"{table} th")[1]
    for falling in (True, False):
        heading.click()
        rows = cells(page, table)
        page.find_elements(By.CSS_SELECTOR, f"{table} .pager button")[1].click()
        shown = {term: figure(value) for term, value, _ in rows + cells(page, table)}
        assert shown == pytest.approx(expected, rel=1e-3)
        assert list(shown) == sorted(expected, key=expected.get, reverse=falling)
    page.find_element(By.CSS_SELECTOR, f"{table} input").send_keys("SHOP 17")
    assert [row[0] for row in cells(page, table)] == ["shop=shop 17"]


def test_a_long_table_says_what_it_leaves_out(visit, many):
    model, path = many
    text = visit(path).find_element(By.ID, "coefficients").text
    shown, rest, bound = re.search(
        r"the (\S+) strongest.*leaves out (\S+) more, none stronger than (\S+) per", text
    ).groups()
    assert figure(shown) + figure(rest) == model.slopes.size
    sizes = np.sort(np.abs(model.slopes * model.diagnostics.spreads), axis=1)
    assert figure(bound) == pytest.approx(sizes[:, : -int(figure(shown)) // 40].max(), rel=0.06)


@pytest.mark.parametrize("class_count", [2, 5])
def test_users_text_stays_text(visit, tmp_path_factory, class_count):
    random = np.random.default_rng(2)
    codes, odd = np.arange(200) % class_count, pl.Series(ODD)
    columns = {name: codes + random.normal(size=200) for name in ODD[1:]}
    level = odd.gather(random.integers(0, 5, 200))
    rows = pl.DataFrame({**columns, "level": level, ODD[0]: odd.gather(codes)})
    model = logitkit.fit(rows, ODD[0], categorical="level", mistakes=True)
    path = written(model, tmp_path_factory)
    page = visit(path, 360)
    assert page.title == f"Predicting {ODD[0]}"
    assert len(page.find_elements(By.CSS_SELECTOR, "script:not([type])")) == 1
    assert ODD[2] in page.find_element(By.ID, "mistakes").text
    page.find_element(By.CSS_SELECTOR, "#coefficient-table input").send_keys("level=</script>")
    assert cells(page, "#coefficient-table")[0][-3] == f"level={ODD[0]}"
    drawn = {
        element.text
        for content in re.findall(r'base64,([^"]+)', path.read_text("utf-8"))
        for element in ElementTree.fromstring(base64.b64decode(content)).iter()
    }
    assert {*ODD[1:4], r"评论\x00"} <= drawn
    card = model._repr_html_()
    assert "<script" not in card
    assert "&lt;/script&gt;" in card
