"""What an L2 penalty does to a sentiment model.

Fits word counts by gradient ascent at several penalties, and compares each run with the optimum.
DATA is a folder with train_counts.csv.gz and validation_counts.csv.gz, or any file of labelled
texts.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse.linalg import svds

from logitkit import InputError, LogisticRegression, TextVectorizer, plots, textbook

PENALTIES = [0, 4, 10, 1e2, 1e3, 1e5]
STEP_SIZE = 5e-6
TOP_WORDS = 200
VALIDATION_SHARE = 0.2


def main(arguments=None):
    options = parse(arguments)
    load = load_counts if options.data.is_dir() else load_texts
    words, train, validation = load(options)
    print(f"{len(train[1]):,} training rows, {len(validation[1]):,} for validation, ", end="")
    print(f"{len(words):,} words")

    penalties, start = sorted(set(options.l2)), np.zeros(len(words) + 1)
    step = safe_step(train[0], penalties) if options.step_size is None else options.step_size
    print(f"{options.max_iter} steps of size {step:g}")
    runs = textbook.compare_penalties(*train, start, step, penalties, options.max_iter)
    headings = [f"l2={l2:g}" for l2 in penalties]
    progress = {"iteration": list(runs[0].log_likelihoods)}
    for heading, run in zip(headings, runs, strict=True):
        progress[heading] = list(run.log_likelihoods.values())
    show("Penalised log likelihood", pl.DataFrame(progress), digits=8)

    fits = np.array([run.coefficients for run in runs])
    table = pl.DataFrame({"word": ["(intercept)", *words]} | dict(zip(headings, fits, strict=True)))
    show("Coefficients", table if options.all_words else table.head(11))

    ranked = np.argsort(fits[0, 1:])
    positive = [at for at in ranked[::-1][:5] if fits[0, at + 1] > 0]
    negative = [at for at in ranked[:5] if fits[0, at + 1] < 0]
    print("\nMost positive:", ", ".join(words[at] for at in positive))
    print("Most negative:", ", ".join(words[at] for at in negative))

    accuracies = {
        name: [accuracy(rows, fit) for fit in fits]
        for name, rows in {"training": train, "validation": validation}.items()
    }
    show("Accuracy", pl.DataFrame({"l2": [f"{l2:g}" for l2 in penalties]} | accuracies))
    shortfalls = [
        shortfall(train, validation, l2, fit) for l2, fit in zip(penalties, fits, strict=True)
    ]
    title = f"Penalised log likelihood after {options.max_iter} steps, and at the optimum"
    show(title, pl.DataFrame(shortfalls))

    options.output.mkdir(parents=True, exist_ok=True)
    extreme = positive + negative
    path, scores = (Figure((7.5, 4.6), layout="constrained") for _ in range(2))
    names = [words[at] for at in extreme]
    plots.coefficient_path(
        penalties, fits[:, 1:][:, extreme], names, penalty_name="l2", ax=path.subplots()
    )
    plots.validation_curve(
        penalties, accuracies, penalty_name="l2", score_name="accuracy", ax=scores.subplots()
    )
    path.savefig(options.output / "penalty_path.png")
    scores.savefig(options.output / "penalty_accuracy.png")
    print(f"\nSaved penalty_path.png and penalty_accuracy.png in {options.output}")


def parse(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", metavar="DATA", type=Path)
    add("--l2", nargs="+", type=float, default=PENALTIES, help="the penalties to compare")
    add("--step-size", type=float, help="on the sum over rows (default: 5e-6, or less if need be)")
    add("--max-iter", type=int, default=501, help="the steps in each run")
    add("--all-words", action="store_true", help="list every coefficient, not the first ten")
    add("--output", type=Path, default=Path(), metavar="FOLDER", help="where the pictures go")
    add("--target", default="sentiment", metavar="COL", help="the column of labels")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--vocabulary", metavar="FILE", help="a JSON list, or one word a line")
    choice.add_argument("--top-words", type=int, metavar="N", help="the N most frequent words")
    add = parser.add_argument_group("for a file of texts").add_argument
    add("--text", metavar="COL", help="the column of texts (default: review)")
    add("--positive", metavar="LABEL", help="the label that counts as +1")
    add("--train-rows", metavar="FILE", help="row numbers from 0, as a JSON list or one a line")
    add("--validation-rows", metavar="FILE", help="the same (default: the other rows)")
    options = parser.parse_args(arguments)
    for_texts = options.text, options.positive, options.train_rows, options.validation_rows
    if options.data.is_dir() and any(for_texts):
        parser.error("--text, --positive and the lists of rows need a file of texts, not a folder")
    if options.top_words is not None and options.top_words < 1:
        parser.error("--top-words must be 1 or more")
    return options


def load_counts(options):
    """The words, and the feature matrix and labels for training and for validation."""
    files = [options.data / f"{part}_counts.csv.gz" for part in ("train", "validation")]
    if not all(file.is_file() for file in files):
        raise InputError(f"{options.data} must hold {files[0].name} and {files[1].name}.")
    frames = [pl.read_csv(file) for file in files]
    words = [name for name in frames[0].columns if name != options.target]
    if options.vocabulary:
        words = textbook.read_vocabulary(options.vocabulary)
    elif options.top_words:
        words = sorted(words, key=lambda word: -frames[0][word].sum())[: options.top_words]
    return words, *(textbook.get_numpy_data(frame, words, options.target) for frame in frames)


def load_texts(options):
    texts, labels = textbook.read_labelled_texts(
        options.data, options.text or "review", options.target, options.positive
    )
    parts = split(labels, options.train_rows, options.validation_rows)
    if options.vocabulary:
        choice = {"vocabulary": textbook.read_vocabulary(options.vocabulary)}
    else:
        choice = {"max_features": options.top_words or TOP_WORDS}
    counter = TextVectorizer(tokens="whitespace", lowercase=False, weighting="count", **choice)
    counts = counter.fit([texts[row] for row in parts[0]]).transform(texts)
    features = sparse.hstack([np.ones((len(texts), 1)), counts], format="csr")
    words = counter.get_feature_names_out().tolist()
    return words, *((features[rows], labels[rows]) for rows in parts)


def split(labels, train_file, validation_file):
    """The labelled rows for training and validation. A part without a list gets the other rows."""
    count = len(labels)
    train, validation = (
        None if file is None else textbook.read_row_numbers(file, count)
        for file in (train_file, validation_file)
    )
    if train is None and validation is None:
        validation = np.random.default_rng(0).permutation(count)[: round(VALIDATION_SHARE * count)]
    if train is None:
        train = np.setdiff1d(np.arange(count), validation)
    if validation is None:
        validation = np.setdiff1d(np.arange(count), train)
    if len(both := np.intersect1d(train, validation)):
        raise InputError(f"Row {both[0]} is listed both for training and for validation.")
    parts = [rows[labels[rows] != 0] for rows in (train, validation)]
    if len(set(labels[parts[0]])) < 2 or not len(parts[1]):
        raise InputError("Training needs rows of both classes, and validation at least one row.")
    return parts


def safe_step(features, penalties):
    """Steps oscillate beyond 2 over the steepest curvature, which grows with rows and counts."""
    (norm,) = svds(features, k=1, return_singular_vectors=False, rng=0)
    return min(STEP_SIZE, 1.5 / (norm**2 / 4 + 2 * max(penalties)))


def accuracy(rows, coefficients):
    features, labels = rows
    return np.mean((textbook.predict_probability(features, coefficients) > 0.5) == (labels == 1))


def shortfall(train, validation, l2, coefficients):
    """How a run compares with the optimum that the default solver finds."""
    features, labels = train
    model = LogisticRegression(C=1 / (2 * l2) if l2 else np.inf, tol=1e-12)
    model.fit(features[:, 1:], labels)
    optimum = np.append(model.intercept_, model.coef_)
    reached, best = (
        textbook.compute_log_likelihood_with_L2(*train, fit, l2) for fit in (coefficients, optimum)
    )
    return {
        "l2": f"{l2:g}",
        "ascent": reached,
        "optimum": best,
        "short by": max(best - reached, 0.0),
        "optimum's validation accuracy": accuracy(validation, optimum),
    }


def show(title, table, digits=6):
    with pl.Config(
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        float_precision=digits,
    ):
        print(f"\n{title}\n{table}")


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
