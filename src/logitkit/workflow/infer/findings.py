"""What a fit found wrong with the data, as records and as sentences."""

from collections.abc import Iterator

import numpy as np

from logitkit.inference.analysis import Analysis
from logitkit.tables.table import count_of, quote_some
from logitkit.workflow.infer.study import Study
from logitkit.workflow.infer.summary import ESTIMATED, INTERCEPT, SEPARATED, Record

_MOST_NAMED = 12
_MOST_SETS = 6


def collinear_records(study: Study, analysis: Analysis) -> list[Record]:
    names = [*study.coding.names, INTERCEPT]
    return [
        {"term": names[each.term], "depends_on": [names[term] for term in each.partners]}
        for each in analysis.collinear
    ]


def separation_record(study: Study, analysis: Analysis) -> Record | None:
    separation, names = analysis.separation, study.coding.names
    if separation is None:
        return None
    sources = study.outcomes.per_label(np.arange(len(study.outcomes.repeats)))
    return {
        "kind": "complete" if separation.complete else "quasi-complete",
        "terms": [names[term] for term in study.coding.order if term in separation.terms],
        "rows": len(np.unique(sources[separation.rows])),
    }


def cautions(summary: Record) -> Iterator[str]:
    if summary["collinear"]:
        yield _collinearity(summary["collinear"])
    if summary["separation"] is not None:
        yield _separation(summary)
    if not summary["converged"]:
        yield (
            "The fit did not converge, so do not rely on these results. Look for extreme values "
            "or nearly equal columns."
        )
    estimated = [term for term in summary["terms"] if term["status"] == ESTIMATED]
    if lost := [t["term"] for t in estimated if None in (t["ci_low"], t["ci_high"], t["p_value"])]:
        yield f"No interval or no p-value could be found for {quote_some(lost)}."


def _collinearity(records: list[Record]) -> str:
    sets: dict[tuple[str, ...], list[str]] = {}
    for each in records:
        partners = () if each["depends_on"] == [INTERCEPT] else tuple(each["depends_on"])
        sets.setdefault(partners, []).append(each["term"])
    causes = [
        f"{quote_some(terms, _MOST_NAMED)} {'is' if len(terms) == 1 else 'are each'} "
        + (
            f"a linear combination of {quote_some(partners, _MOST_NAMED)}"
            if partners
            else "constant"
        )
        for partners, terms in sets.items()
    ]
    if len(causes) > _MOST_SETS:
        causes[_MOST_SETS:] = ["--json lists the other sets"]
    return (
        f"Not estimable: {'; '.join(causes)}. The other results are those of the model without "
        f"{'it' if len(records) == 1 else f'these {len(records):,} terms'}."
    )


def _separation(summary: Record) -> str:
    found = summary["separation"]
    names = quote_some(found["terms"], _MOST_NAMED)
    if found["kind"] == "complete":
        return (
            f"Complete separation by {names}: every row's class is predicted perfectly, "
            "so no finite maximum-likelihood estimate exists. Use --firth for finite estimates."
        )
    lacking = count_of(sum(term["status"] == SEPARATED for term in summary["terms"]), "coefficient")
    outcome = "are predicted perfectly" if len(summary["classes"]) == 2 else "rule a class out"
    return (
        f"Quasi-complete separation by {names}: {found['rows']:,} of "
        f"{count_of(summary['rows'], 'row')} {outcome}, so no finite maximum-likelihood estimate "
        f"exists for {lacking}. Any others are estimated from what still overlaps. Use --firth "
        "for finite estimates of all."
    )
