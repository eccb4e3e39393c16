"""The results of an analysis as plain data, with None wherever there is no finite number."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy.special import chdtrc, ndtr

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.inference.analysis import Analysis
from logitkit.inference.dependence import smallest_pivot
from logitkit.inference.estimate import Estimate
from logitkit.inference.likelihood import invert
from logitkit.workflow.infer.coding import Fitted
from logitkit.workflow.infer.options import Method, critical_value
from logitkit.workflow.infer.study import Study
from logitkit.workflow.summary import finite

Record: TypeAlias = dict[str, Any]

INTERCEPT = "(intercept)"
ESTIMATED, COLLINEAR, SEPARATED = "estimated", "not estimable", "no finite estimate"
# A covariance from fewer clusters than tested terms is singular.
_SINGULAR_PIVOT = 1e-10


def shown_places(study: Study) -> Integers:
    """The coefficients in the order of the table: by class, the intercept first."""
    coding = study.coding
    size = len(coding.names) + 1
    terms = np.append([size - 1] * coding.intercept, coding.order).astype(np.int64)
    return (size * np.arange(len(study.outcomes.classes) - 1)[:, None] + terms).ravel()


def coefficient_covariance(study: Study, estimate: Estimate) -> Floats:
    places = shown_places(study)
    contrasts = estimate.layout.contrasts()[places]
    contrasts[~estimate.determined()[places]] = np.nan
    return contrasts @ estimate.covariance @ contrasts.T if contrasts.size else _nans(len(places))


def term_records(
    study: Study, analysis: Analysis, estimate: Estimate, covariance: Floats, method: Method
) -> list[Record]:
    places, critical = shown_places(study), critical_value(method.confidence)
    contrasts, known = estimate.layout.contrasts()[places], estimate.determined()[places]
    values = np.where(known, contrasts @ estimate.theta, np.nan)
    columns = _wald(values, np.maximum(covariance.diagonal(), 0.0), critical)
    if method.profiles:
        lows, highs, statistics = analysis.profile(contrasts[known], critical).T
        columns["ci_low"][known], columns["ci_high"][known] = lows, highs
        if method.firth:
            columns["z"][known] = np.sign(values[known]) * np.sqrt(statistics)
            columns["p_value"][known] = chdtrc(1, statistics)
    with np.errstate(over="ignore"):
        for name, source in [("", "estimate"), ("_low", "ci_low"), ("_high", "ci_high")]:
            columns[f"odds_ratio{name}"] = np.exp(columns[source])
    classes, terms = np.divmod(places, estimate.layout.shape[1])
    names = [*study.coding.names, INTERCEPT]
    records = _records(study, classes + 1, [names[term] for term in terms], columns)
    estimable = np.isin(places, analysis.likelihood.layout.free)
    for record, is_known, is_estimable in zip(records, known, estimable, strict=True):
        record["status"] = ESTIMATED if is_known else SEPARATED if is_estimable else COLLINEAR
    return records


def effect_records(study: Study, fitted: Fitted, method: Method) -> list[Record]:
    names, values, variances = [], [], []
    for own, effects in study.coding.effects(fitted):
        names += own
        values.append(effects.values)
        variances.append(fitted.estimate.variances(effects.jacobians))
    if not names:
        return []
    ranks = {name: rank for rank, name in enumerate(study.coding.effect_names)}
    order = np.argsort([ranks[name] for name in names], kind="stable")
    by_class = [np.concatenate(parts)[order].T for parts in (values, variances)]
    columns = _wald(by_class[0].ravel(), by_class[1].ravel(), critical_value(method.confidence))
    shown = len(by_class[0])
    classes = np.repeat(np.arange(shown), len(names))
    return _records(study, classes, [names[at] for at in order] * shown, columns)


def joint_records(
    study: Study, analysis: Analysis, estimate: Estimate, method: Method
) -> Iterator[Record]:
    for name, terms in study.coding.groups.items():
        if method.errors == "model":
            test = _chi_squared(*analysis.likelihood_ratio(terms))
        else:
            test = _wald_test(analysis, estimate, terms)
        if test["df"]:
            yield {"term": name, **test}


def fit_figures(study: Study, analysis: Analysis, estimate: Estimate, method: Method) -> Record:
    outcomes, loss, null_loss = study.outcomes, analysis.loss, analysis.null_loss
    count, observations = analysis.parameter_count, analysis.likelihood.sample.row_weights.sum()
    log_likelihood, every_term = outcomes.log_arrangements - loss, study.coding.order
    is_model = method.errors == "model"
    return {
        "observations": float(observations),
        "parameters": count,
        "log_likelihood": log_likelihood,
        "deviance": max(2 * (loss - outcomes.saturated_loss), 0.0),
        "null_deviance": max(2 * (null_loss - outcomes.saturated_loss), 0.0),
        "residual_df": float(outcomes.repeats.sum() * (len(outcomes.classes) - 1) - count),
        "aic": 2 * (count - log_likelihood),
        "bic": float(count * np.log(observations) - 2 * log_likelihood),
        "pseudo_r_squared": 1 - loss / null_loss,
        "likelihood_ratio": _chi_squared(*analysis.likelihood_ratio(every_term)),
        "wald": None if is_model else _wald_test(analysis, estimate, every_term),
    }


def _wald(values: Floats, variances: Floats, critical: float) -> dict[str, Floats]:
    errors = np.where(np.isnan(values), np.nan, np.sqrt(variances))
    with np.errstate(divide="ignore", invalid="ignore"):
        z = values / errors
    return {
        "estimate": values,
        "std_error": errors,
        "z": z,
        "p_value": 2 * ndtr(-np.abs(z)),
        "ci_low": values - critical * errors,
        "ci_high": values + critical * errors,
    }


def _wald_test(analysis: Analysis, estimate: Estimate, terms: Integers) -> Record:
    layout = analysis.likelihood.layout
    places = layout.free[np.isin(layout.free_terms, terms)]
    tested: Booleans = np.isin(estimate.layout.free, places)
    covariance, theta = estimate.covariance[np.ix_(tested, tested)], estimate.theta[tested]
    possible = estimate.determined()[places].all() and smallest_pivot(covariance) > _SINGULAR_PIVOT
    return _chi_squared(
        float(theta @ invert(covariance) @ theta) if possible else np.nan, len(places)
    )


def _chi_squared(statistic: float, degrees: int) -> Record:
    p_value = float(chdtrc(degrees, statistic)) if degrees else np.nan
    return {"statistic": finite(statistic), "df": degrees, "p_value": finite(p_value)}


def _records(
    study: Study, classes: Integers, terms: list[str], columns: dict[str, Floats]
) -> list[Record]:
    names = study.outcomes.classes
    rows = zip(*(map(finite, values.tolist()) for values in columns.values()), strict=True)
    return [
        ({"class": names[label]} if len(names) > 2 else {})
        | {"term": term, **dict(zip(columns, row, strict=True))}
        for label, term, row in zip(classes, terms, rows, strict=True)
    ]


def _nans(size: int) -> Floats:
    return np.full((size, size), np.nan)
