"""The matrices and labels that solvers are timed on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import generated, public
from benchmarks.folders import BUILD


@dataclass(frozen=True)
class Workload:
    name: str
    build: Callable[[], tuple]
    C: float = 1.0
    # What everyone is given, from the loaded X. A data frame goes to logitkit alone.
    form: Callable = lambda X: X
    as_frame: bool = False
    cores: int | None = None

    def load(self):
        """X, as C-ordered float64 or canonical CSR, and the labels as codes 0..K-1."""
        path = BUILD / "workloads" / f"{self.name}.npz"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part.npz")
            np.savez(unfinished, **_as_arrays(*self.build()))
            unfinished.replace(path)
        with np.load(path) as saved:
            if "X" in saved:
                return saved["X"], saved["y"]
            parts = saved["data"], saved["indices"], saved["indptr"]
            return sparse.csr_matrix(parts, shape=saved["shape"]), saved["y"]


def _as_arrays(X, labels) -> dict:
    y = np.unique(np.asarray(labels), return_inverse=True)[1]
    if not sparse.issparse(X):
        return {"X": np.ascontiguousarray(X, dtype=np.float64), "y": y}
    X = sparse.csr_matrix(X, dtype=np.float64)
    X.sum_duplicates()
    return {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape, "y": y}


WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for workload in [
        Workload("dense-small", partial(generated.correlated, 800, 15)),
        Workload("dense-tall", partial(generated.correlated, 400_000, 90)),
        Workload("dense-unscaled", partial(generated.unscaled, 200_000, 60)),
        Workload("dense-wide", partial(generated.correlated, 20_000, 1_200)),
        Workload("dense-8-classes", partial(generated.correlated, 50_000, 120, classes=8)),
        Workload("sparse-tfidf", partial(generated.tfidf, 200_000, 150_000), C=10),
        Workload("sparse-counts", partial(generated.word_counts, 100_000, 80_000), C=0.1),
        Workload("sparse-6-classes", partial(generated.tfidf, 30_000, 30_000, classes=6), C=10),
        Workload("amazon-counts", public.amazon_counts, C=0.125),
        Workload("imdb-words", partial(public.text, "text/imdb.csv.gz"), C=10),
        Workload(
            "imdb-bigrams",
            partial(public.text, "text/imdb.csv.gz", ngram_range=(1, 2), min_df=2),
            C=30,
        ),
        Workload("banking77", partial(public.text, "text/banking77_train.csv.gz"), C=10),
        Workload("a9a", public.a9a),
        Workload("adult", partial(public.table, "tabular/adult-train.csv.gz", 14, header=None)),
        Workload(
            "bank", partial(public.table, "tabular/bank-additional-full.csv.gz", "y", sep=";")
        ),
        Workload("spambase", partial(public.table, "tabular/spambase_esl.csv", "spam", ("test",))),
        Workload("mushrooms", partial(public.table, "tabular/mushrooms.csv", "type")),
        Workload("leukemia", partial(public.table, "tabular/leukemia_golub.csv.gz", "label")),
        Workload("mnist-5k", public.mnist, C=0.1),
    ]
}
