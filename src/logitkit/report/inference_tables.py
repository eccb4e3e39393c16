"""The words and tables of an analysis, from its summary: the same in a terminal and on a page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Grid:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A name and then numbers, or a name and the one reason why there are none."""


def facts(summary: Record) -> Iterator[tuple[str, str]]:
    """What was fitted, and how."""
    counts = zip(summary["classes"], summary["class_counts"], strict=True)
    reference, *others = (f"{name} ({_count(count)})" for name, count in counts)
    if summary["trials"] is None:
        yield "Target", f"{summary['target']}: modelling {', '.join(others)} against {reference}"
    else:
        successes, trials = _count(summary["class_counts"][1]), _count(summary["observations"])
        yield "Target", f"{summary['target']} ({successes}) out of {summary['trials']} ({trials})"
    if summary["formula"]:
        yield "Formula", summary["formula"]
    rows = f"{summary['rows']:,} used"
    rows += f", {summary['rows_left_out']:,} left out" if summary["rows_left_out"] else ""
    rows += f"; frequency weights {summary['weight']}" if summary["weight"] else ""
    yield "Rows", rows + (f"; offset {summary['offset']}" if summary["offset"] else "")
    yield "Method", _method(summary)
    # A formula can choose its own contrasts.
    shown = [term["term"] for term in summary["terms"]]
    levels = [
        f"{column}={level}"
        for column, level in summary["references"].items()
        if f"{column}={level}" not in shown and any(f"{column}=" in term for term in shown)
    ]
    if levels:
        yield "Reference", ", ".join(levels)
    for note in summary["notes"]:
        yield "Note", note


def figures(summary: Record) -> Iterator[tuple[str, str]]:
    """How well it fits."""
    limit = " (its lower limit)" if summary["separation"] else ""
    yield (
        "Deviance",
        f"{summary['deviance']:,.2f}{limit} on {_count(summary['residual_df'])} df; "
        f"null deviance {summary['null_deviance']:,.2f}",
    )
    yield (
        "Fit",
        f"log likelihood {summary['log_likelihood']:z,.2f}, AIC {summary['aic']:,.2f}, "
        f"BIC {summary['bic']:,.2f}, pseudo R-squared {summary['pseudo_r_squared']:z.4f}",
    )
    # The likelihood-ratio test assumes what robust errors were asked not to.
    test = summary["wald"] or summary["likelihood_ratio"]
    if test["statistic"] is not None and test["df"]:
        p_value = _p_value(test["p_value"])
        yield (
            "All terms",
            f"{_test_name(summary)} chi-squared {test['statistic']:,.2f} on {test['df']:,} df, "
            f"p {'' if p_value.startswith('<') else '= '}{p_value}",
        )


def coefficient_grids(summary: Record, odds_apart: bool = False) -> Iterator[Grid]:
    ends = _ends(summary)
    for label, group in groupby(summary["terms"], lambda term: term.get("class")):
        terms = list(group)
        versus = "" if label is None else f": {label} against {summary['classes'][0]}"
        odds = ["odds ratio", *ends]
        rows = [_term_row(term, with_odds=not odds_apart) for term in terms]
        headings = ["term", "estimate", "std error", "z", "p", *ends]
        yield Grid(f"Coefficients{versus}", headings + odds * (not odds_apart), rows)
        if odds_apart and (known := [term for term in terms if term["estimate"] is not None]):
            rows = [[term["term"], *_odds(term)] for term in known]
            yield Grid(f"Odds ratios{versus}", ["term", *odds], rows)


def other_grids(summary: Record) -> Iterator[Grid]:
    if tests := summary["joint_tests"]:
        rows = [
            [each["term"], _fixed(each["statistic"]), f"{each['df']:,}", _p_value(each["p_value"])]
            for each in tests
        ]
        yield Grid(f"Joint tests ({_test_name(summary)})", ["term", "chi-squared", "df", "p"], rows)
    for label, effects in groupby(
        summary["marginal_effects"] or [], lambda each: each.get("class")
    ):
        title = f"Average marginal effects on the probability of {label or summary['classes'][1]}"
        headings = ["term", "effect", "std error", "z", "p", *_ends(summary)]
        yield Grid(title, headings, [_term_row(each, with_odds=False) for each in effects])


def _method(summary: Record) -> str:
    percent = f"{100 * summary['confidence']:g}%"
    if summary["method"] == "firth":
        how = "penalised profile" if summary["intervals"] == "profile" else "Wald"
        return f"Firth's bias-reduced fit; {how} tests and {percent} intervals"
    errors = {
        "model": "",
        "robust": "robust standard errors; ",
        "clustered": f"standard errors clustered by {summary['cluster']} ({summary['clusters']}); ",
    }[summary["standard_errors"]]
    how = "profile-likelihood " if summary["intervals"] == "profile" else ""
    return f"maximum likelihood, no penalty; {errors}Wald tests and {percent} {how}intervals"


def _test_name(summary: Record) -> str:
    if summary["standard_errors"] != "model":
        return f"{summary['standard_errors']} Wald"
    return "penalised likelihood ratio" if summary["method"] == "firth" else "likelihood ratio"


def _term_row(term: Record, with_odds: bool) -> list[str]:
    if term["estimate"] is None:
        return [term["term"], term.get("status", "not estimable")]
    return [
        term["term"],
        *(_number(term[name]) for name in ("estimate", "std_error")),
        _fixed(term["z"]),
        _p_value(term["p_value"]),
        *(_number(term[name]) for name in ("ci_low", "ci_high")),
        *(_odds(term) if with_odds else ()),
    ]


def _odds(term: Record) -> list[str]:
    """With as many digits as it takes to tell a ratio near 1 from its interval's ends."""
    decimals = len(f"{1 / max(term['std_error'], 1e-9):.0f}") + 1
    cells = []
    for name, log in [("", "estimate"), ("_low", "ci_low"), ("_high", "ci_high")]:
        value = term[f"odds_ratio{name}"]
        if value is None:
            cells.append("-" if term[log] is None else ">1e308")
        else:
            cells.append(
                f"{value:.{decimals}f}" if decimals > 3 and 0.5 < value < 2 else _number(value)
            )
    return cells


def _ends(summary: Record) -> list[str]:
    tail = 50 * (1 - summary["confidence"])
    return [f"{tail:g}%", f"{100 - tail:g}%"]


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:#.4g}".rstrip(".") if 1e-3 <= abs(value) < 9999 else f"{value:z.3g}"


def _fixed(value: float | None) -> str:
    return "-" if value is None else f"{value:z,.2f}"


def _p_value(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if value >= 1e-4 else f"{value:.1e}" if value >= 1e-99 else "<1e-99"


def _count(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"
