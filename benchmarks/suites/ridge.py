"""Ridge fits against every peer."""

from functools import partial

from benchmarks.fits import DESCRIPTION, measure
from benchmarks.report import Suite
from benchmarks.workloads import WORKLOADS


def suite(options) -> Suite:
    rows = {name: partial(measure, each, 0.0, options.search) for name, each in WORKLOADS.items()}
    return Suite(DESCRIPTION, rows)
