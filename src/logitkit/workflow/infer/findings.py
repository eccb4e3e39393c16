"""What a fit found wrong with the data, as records and as sentences."""

from collections.abc import Iterator

import numpy as np

from logitkit.inference.analysis import Analysis
from logitkit.tables.table import count_of, quote, quote_some
from logitkit.workflow.infer.study import Study
from logitkit.workflow.infer.summary import ESTIMATED, INTERCEPT, SEPARATED, Record

_MOST_NAMED = 12
_MOST_SETS = 10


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
    collinear = summary["collinear"]
    for each in collinear[:_MOST_SETS]:
        partners = each["depends_on"]
        if set(partners) <= {INTERCEPT}:
            yield f"{quote(each['term'])} is the same in every row, so it is not estimable."
        else:
            yield (
                f"{quote(each['term'])} is a linear combination of "
                f"{quote_some(partners, _MOST_NAMED)}, so it is not estimable. The other results "
                "are those of the model without it."
            )
    if rest := [each["term"] for each in collinear[_MOST_SETS:]]:
        yield f"Also collinear and not estimable: {quote_some(rest, _MOST_NAMED)}."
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


def _separation(summary: Record) -> str:
    found = summary["separation"]
    names = quote_some(found["terms"], _MOST_NAMED)
    together = " together" if len(found["terms"]) > 1 else ""
    if found["kind"] == "complete":
        return (
            f"Complete separation by {names}{together}: every row's class is predicted perfectly, "
            "so no finite maximum-likelihood estimate exists. Use --firth for finite estimates."
        )
    lacking = count_of(sum(term["status"] == SEPARATED for term in summary["terms"]), "coefficient")
    outcome = "are predicted perfectly" if len(summary["classes"]) == 2 else "rule a class out"
    return (
        f"Quasi-complete separation by {names}{together}: {found['rows']:,} of "
        f"{count_of(summary['rows'], 'row')} {outcome}, so no finite maximum-likelihood estimate "
        f"exists for {lacking}. Any others are estimated from what still overlaps. Use --firth "
        "for finite estimates of all."
    )
