"""Single lasso fits against every peer."""

from dataclasses import replace
from functools import partial

from benchmarks import generated
from benchmarks.fits import DESCRIPTION, measure
from benchmarks.report import Suite
from benchmarks.workloads import WORKLOADS, Workload

DENSE_WIDE = Workload("dense-very-wide", partial(generated.few_relevant, 600, 15_000), C=0.3)
SPARSE = Workload("sparse-tfidf-100k", partial(generated.tfidf, 100_000, 80_000), C=1)
STRENGTHS = {"leukemia": 1, "a9a": 1, "imdb-words": 3, "imdb-bigrams": 10, "dense-tall": 0.001}


def suite(options) -> Suite:
    workloads = [
        DENSE_WIDE,
        SPARSE,
        *(replace(WORKLOADS[name], C=C) for name, C in STRENGTHS.items()),
    ]
    rows = {each.name: partial(measure, each, 1.0, options.search) for each in workloads}
    return Suite(DESCRIPTION, rows)
