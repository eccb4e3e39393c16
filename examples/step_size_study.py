"""What the step size and the batch size do to a descent, on two Gaussian blobs of 200 points."""

import argparse
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs

from logitkit import LogisticRegression, plots
from logitkit.textbook import DescentClassifier

BATCH_SIZES = [5, 10, 20, 50]
NEAR = 0.05


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="for the points and the shuffles")
    parser.add_argument("--output", type=Path, default=Path(), help="where the pictures go")
    options = parser.parse_args(arguments)
    options.output.mkdir(parents=True, exist_ok=True)
    for study in (regions, step_sizes, batch_sizes):
        figure = Figure((7.5, 4.6), layout="constrained")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            study(options.seed, figure.subplots())
        for warning in caught:
            print(f"  {warning.message}")
        picture = options.output / f"descent_{study.__name__}.png"
        figure.savefig(picture)
        print(f"  Saved {picture}\n")


def blobs(first, second, columns, seed):
    return make_blobs(200, centers=[[first] * columns, [second] * columns], random_state=seed)


def describe(name, model):
    outcome = "converged" if model.converged_ else "not converged"
    print(
        f"  {name}: {outcome} after {len(model.loss_history)} epochs, "
        f"loss {model.loss_history[-1]:.4f}, accuracy {model.score_history[-1]:.3f}"
    )


def regions(seed, ax):
    print("Blobs at (-1, -1) and (1, 1)")
    X, y = blobs(-1, 1, 2, seed)
    model = DescentClassifier().fit(X, y, alpha=0.1, max_epochs=10_000)
    describe("alpha 0.1", model)
    print(f"  w = {model.w.round(3)}, score {model.score(X, y):.3f}")
    plots.decision_regions(model, X, y, ax=ax)


def step_sizes(seed, ax):
    print("Blobs at (0, 0) and (1, 1)")
    X, y = blobs(0, 1, 2, seed)
    models = {f"alpha {alpha}": DescentClassifier().fit(X, y, alpha) for alpha in (10, 0.1)}
    for name, model in models.items():
        describe(name, model)
    plots.loss_curves(models, ax=ax)


def batch_sizes(seed, ax):
    # Blobs a whole unit apart in ten columns can often be separated, and then have no optimum.
    print("Blobs at 0 and 0.5 in each of ten columns")
    X, y = blobs(0, 0.5, 10, seed)
    optimum = LogisticRegression(C=np.inf).fit(X, y).history_[-1] / len(y)
    print(f"  The lowest possible loss is {optimum:.4f}")
    models = {}
    for size in BATCH_SIZES:
        model = DescentClassifier(seed).fit_stochastic(X, y, alpha=0.02, batch_size=size)
        near = np.flatnonzero(np.array(model.loss_history) <= (1 + NEAR) * optimum)
        when = f"after {near[0] + 1} epochs" if len(near) else "in no epoch"
        print(f"  batch size {size}: within {NEAR:.0%} of it {when}")
        models[f"batch size {size}"] = model
    plots.loss_curves(models, ax=ax)
    ax.axhline(optimum, color="0.5", linestyle=":", linewidth=1)


if __name__ == "__main__":
    main()
