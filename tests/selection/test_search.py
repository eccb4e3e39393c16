import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from logitkit.data.dataset import MemoryDataset
from logitkit.data.matrix import Matrix
from logitkit.problem.penalty import Penalty
from logitkit.selection.grids import GivenGrid
from logitkit.selection.search import Fold, Judge, refit, search, standard_scores
from logitkit.selection.splits import stratified_folds
from logitkit.selection.spread import column_variances
from logitkit.solvers.settings import SolverSettings

SETTINGS = SolverSettings(tol=1e-10)
CS = [0.001, 0.1, 10.0]


@pytest.fixture(params=[2, 3])
def problem(request):
    random, class_count = np.random.default_rng(0), request.param
    X = random.normal(size=(150, 20))
    y = (X[:, :class_count] + random.gumbel(size=(150, class_count))).argmax(axis=1)
    weights = random.uniform(0.5, 2, 150)
    dataset = MemoryDataset(Matrix(X), y, class_count, weights)
    splits = stratified_folds(y, 3, 0)
    folds = [Fold(dataset.subset(train), dataset.subset(rest)) for train, rest in splits]
    return X, dataset, splits, folds


def judge(C, X, y, weights):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(X, y, weights)


def test_scores_and_the_refit_equal_cold_fits_by_scikit_learn(problem):
    X, dataset, splits, folds = problem
    y, weights = dataset.labels, dataset.weights
    expected = []
    for C in CS:
        chances = np.empty((len(y), dataset.class_count))
        for train, rest in splits:
            chances[rest] = judge(C, X[train], y[train], weights[train]).predict_proba(X[rest])
        expected.append(log_loss(y, chances, sample_weight=weights))
    found = search(folds, Penalty(), SETTINGS, GivenGrid(CS), Judge())
    assert [at.validation["log_loss"] for at in found.points] == pytest.approx(expected, rel=1e-4)
    assert CS[np.argmin(expected)] == found.best.C
    np.testing.assert_allclose(
        refit(dataset, Penalty(), SETTINGS, found.solutions[0], found.best.C).coefficients,
        judge(found.best.C, X, y, weights).coef_,
        atol=1e-4,
    )


def test_another_scorer_chooses_and_the_best_points_solutions_are_kept(problem):
    def scorer(dataset, solution):
        return {"size": np.abs(solution.coefficients).sum(), **standard_scores(dataset, solution)}

    folds = problem[-1]
    found = search(folds, Penalty(), SETTINGS, GivenGrid(CS), Judge(scorer, "size"))
    assert CS[0] == found.best.C
    kept = [scorer(fold.validation, fit) for fold, fit in zip(folds, found.solutions, strict=True)]
    assert kept == found.best.fold_scores


def test_column_variances_are_weighted_and_exact_far_from_zero():
    random = np.random.default_rng(0)
    dense = random.normal(size=(60, 3)) * [1, 1, 0] + [0, 1e9, 7]
    counts = random.poisson(0.3, (60, 2)).astype(float)
    weights, labels = random.uniform(0, 3, 60), np.arange(60) % 2
    matrix = Matrix(dense, sparse.csr_array(counts))
    dataset = MemoryDataset(matrix, labels, 2, weights, random.normal(size=60))
    expected = np.cov(np.hstack([dense, counts]).T, aweights=weights, ddof=0).diagonal()
    np.testing.assert_allclose(column_variances(dataset), expected, rtol=1e-6, atol=1e-20)
