"""Each page's ```python blocks and `logitkit` commands run, in order, in one folder."""

import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from typer.main import get_command

import logitkit
from logitkit.cli.main import app, main
from tests.docs.pages import PAGES, name, tokens

# The tables that the pages leave to the reader, and their targets.
TARGETS = {
    "admissions.csv": "admit",
    "churn.csv": "Churn",
    "clicks.csv": "clicked",
    "customers.csv": "Churn",
    "data.csv": "y",
    "new_reviews.csv": "label",
    "reviews.csv": "label",
    "test_reviews.csv": "label",
    "visits.csv": "readmitted",
}


def examples(page):
    """Python sources, padded so that line numbers are the page's, and commands as lists."""
    for token in tokens(page):
        if token.info == "python":
            yield "\n" * (token.map[0] + 1) + token.content
        elif token.type in ("fence", "code_block"):
            for line in token.content.splitlines():
                if line.startswith("logitkit "):
                    yield shlex.split(line, comments=True)[1:]


def table(file):
    random, count = np.random.default_rng(0), 200
    gre, rank = random.normal(600, 100, count), random.integers(1, 5, count)
    is_yes = (gre - 600) / 50 - rank + random.logistic(size=count) > -2.5
    columns = {"gre": gre, "gpa": random.uniform(2, 4, count), "rank": rank}
    if "reviews" in file:
        words = np.array(["bad", "dull", "the", "plot", "was", "film", "good", "fine"])
        columns = {"review": [" ".join(words[random.integers(0, 7, 12) + yes]) for yes in is_yes]}
    if file == "visits.csv":
        columns["patient"] = np.arange(count) // 2
    return pl.DataFrame(columns | {TARGETS[file]: np.where(is_yes, "yes", "no")})


def run(arguments):
    if "--cluster" in arguments:  # Only parsed: the address is the reader's.
        get_command(app).commands[arguments[0]].make_context("logitkit", arguments[1:])
        return
    for file in TARGETS.keys() & set(arguments):
        if not Path(file).exists():
            table(file).write_csv(file)
    if arguments[:2] == ["export", "churn.logit"] and not Path("churn.logit").exists():
        logitkit.fit(table("churn.csv"), "Churn").save("churn.logit")
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 0, arguments


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name)
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(lambda: pyplot.close("all"))
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, str(page), "exec"), names)
        else:
            run(example)
