"""The command, the printed table, the notebook view and the report."""

import base64
import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import logitkit
from logitkit.cli.main import main
from logitkit.plots.forest import forest

HOSTILE = ["<script>alert(1)</script>", "$x^$", "O'Brien\"; --", "\x1b[31m[bold]red"]


@pytest.fixture
def run(patients, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    patients.to_csv("data.csv", index=False)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["infer", "data.csv", *arguments])
        assert stop.value.code == status
        return capsys.readouterr()

    return run


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_json_is_the_summary(run):
    options = ["--reference", "arm=b", "--firth", "--confidence", "0.9", "--no-effects"]
    printed = json.loads(run("--target", "ill", "--json", *options).out)
    keywords = {"reference": {"arm": "b"}, "firth": True, "confidence": 0.9, "effects": False}
    assert printed == logitkit.infer("data.csv", "ill", **keywords).summary
    assert {"rows", "deviance", "aic", "terms"} < printed.keys()


@pytest.mark.parametrize("width", [80, 120])
def test_the_table_fits_the_terminal_and_shows_the_numbers(run, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = run("--formula", "ill ~ age + arm").out
    term = logitkit.infer("data.csv", formula="ill ~ age + arm").summary["terms"][2]
    assert max(map(len, text.splitlines())) <= width
    assert ("Odds ratios" in text) == (width == 80)
    assert "modelling 1" in text
    cells = [
        cell for line in text.splitlines() if line.startswith("arm=b") for cell in line.split()
    ]
    keys = ["estimate", "std_error", "z", "p_value", "ci_low", "ci_high", "odds_ratio"]
    shown = [float(cell) for cell in cells if cell != "arm=b"][:7]
    assert shown == pytest.approx([term[key] for key in keys], rel=2e-3, abs=1e-4)


def test_separation_is_a_warning_and_a_row_without_numbers(run, patients):
    patients.assign(rash=patients.ill * (patients.age > 65)).to_csv("data.csv", index=False)
    out, err = run("--target", "ill")
    assert re.search(r"^rash +no finite estimate$", out, re.MULTILINE)
    assert "Warning: Quasi-complete separation by 'rash'" in err


def test_bad_input_is_one_message_and_spares_the_report(run):
    Path("old.html").write_text("old")
    out, err = run("--target", "ill", "--reference", "arm", "--report", "old.html", status=1)
    assert (out, err.count("\n"), Path("old.html").read_text()) == ("", 1, "old")
    assert "overwrite an input" in run("--target", "ill", "--report", "data.csv", status=1).err


def test_users_text_stays_text(run, patients):
    patients["arm"] = np.resize([" ", *HOSTILE], 400)
    patients["arm"] = patients["arm"].replace(" ", "!first")
    patients.to_csv("data.csv", index=False)
    printed = run("--target", "ill", "--report", "report.html").out
    assert "\x1b" not in printed
    assert r"arm=\x1b[31m[bold]red" in printed
    html = Path("report.html").read_text("utf-8")
    notebook, page = Page(logitkit.infer("data.csv", "ill")._repr_html_()), Page(html)
    assert (notebook.tags.count("script"), page.tags.count("script")) == (0, 1)
    (picture,) = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', html)
    drawn = list(ElementTree.fromstring(base64.b64decode(picture)).itertext())
    for texts in (notebook.texts, page.texts, drawn):
        assert {f"arm={level}" for level in HOSTILE[:3]} < set(texts)


def test_forest_plot_draws_each_interval(patients):
    result = logitkit.infer(patients, "ill")
    ax = forest(result, ax=Figure().add_subplot())
    frame = result.to_frame()[1:]
    assert [label.get_text() for label in ax.get_yticklabels()] == frame["term"].to_list()
    drawn = np.array(ax.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(drawn, frame["odds_ratio_low", "odds_ratio_high"])


def test_a_plain_analysis_imports_nothing_it_does_not_need(run):
    script = (
        "import sys, logitkit; print(logitkit.infer('data.csv', 'ill'))\n"
        "big = {'formulaic', 'pandas', 'sklearn', 'matplotlib', 'scipy.optimize', 'scipy.stats'}\n"
        "sys.exit(' '.join(big & set(sys.modules)) or 0)"
    )
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
