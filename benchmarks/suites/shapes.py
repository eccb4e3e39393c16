"""Ridge fits over a wide range of shapes, forms and difficulties."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import generated, public
from benchmarks.fits import DESCRIPTION, measure
from benchmarks.report import Suite
from benchmarks.workloads import WORKLOADS, Workload

MIDDLING = Workload("dense-150k", partial(generated.correlated, 150_000, 40))
SHAPES = [
    Workload("200-rows", partial(generated.correlated, 200, 6)),
    Workload("5m-rows-2-columns", partial(generated.correlated, 5_000_000, 2)),
    Workload("5m-rows-20-columns", partial(generated.correlated, 5_000_000, 20)),
    Workload("1m-columns", partial(generated.tfidf, 50_000, 1_000_000), C=3),
    Workload("dense-1000-by-20000", partial(generated.few_relevant, 1_000, 20_000), C=0.01),
    Workload(
        "adult-unscaled",
        partial(public.table, "tabular/adult-train.csv.gz", 14, scale=False, header=None),
    ),
    Workload(
        "bank-unscaled",
        partial(public.table, "tabular/bank-additional-full.csv.gz", "y", scale=False, sep=";"),
    ),
    Workload("heavy-tailed", partial(generated.heavy_tailed, 30_000, 45)),
    Workload("one-hot", partial(generated.one_hot, 200_000, 25)),
    Workload("7-classes", partial(generated.correlated, 100_000, 54, classes=7)),
    Workload("20-classes", partial(generated.correlated, 20_000, 16, classes=20)),
    Workload("20-classes-sparse", partial(generated.tfidf, 12_000, 40_000, classes=20), C=3),
    replace(WORKLOADS["imdb-words"], name="imdb-weak-penalty", C=1_000),
    replace(WORKLOADS["imdb-words"], name="imdb-strong-penalty", C=0.03),
    Workload("rare-positives", partial(generated.rare, 500_000, 30, share=0.002)),
    Workload("nearly-separable", partial(generated.nearly_separable, 50_000, 40), C=100),
    MIDDLING,
    replace(MIDDLING, name="float32", form=lambda X: X.astype(np.float32)),
    replace(MIDDLING, name="fortran-order", form=np.asfortranarray),
    replace(MIDDLING, name="data-frame", form=np.asfortranarray, as_frame=True),
    replace(MIDDLING, name="dense-one-thread", cores=1),
    replace(WORKLOADS["imdb-words"], name="imdb-one-thread", cores=1),
    Workload("dense-7000-by-250", partial(generated.correlated, 7_000, 250)),
    Workload("4-classes-small", partial(generated.correlated, 3_000, 30, classes=4)),
    Workload("tfidf-8000", partial(generated.tfidf, 8_000, 60_000)),
    Workload("counts-20000", partial(generated.word_counts, 20_000, 50_000)),
    Workload("one-hot-40000", partial(generated.one_hot, 40_000, 10)),
    Workload("heavy-tailed-80", partial(generated.heavy_tailed, 12_000, 80)),
]


def suite(options) -> Suite:
    rows = {each.name: partial(measure, each, 0.0, options.search) for each in SHAPES}
    return Suite(DESCRIPTION, rows)
