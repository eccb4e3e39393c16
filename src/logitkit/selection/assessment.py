"""How well predictions did, as totals that are small enough to save and that hold no row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logitkit.arrays import Booleans, Floats, Integers
from logitkit.problem.loss import most_likely, probabilities
from logitkit.selection.scoring import Scores, average, measure_fully

# Rows times scores per row. Past this, give `assess` a random sample of the rows.
MOST_ASSESSED = 2_000_000

_DIGITS = np.arange(1, 10)
# Hundredths, and finer steps at the ends, where rare events are decided.
_ROUND_CUTS = np.concatenate(
    [_DIGITS / 10_000, _DIGITS / 1000, np.arange(1, 100) / 100, (990 + _DIGITS) / 1000]
)
_QUANTILES = 150
_CALIBRATION_BINS = 10


class Predictions(NamedTuple):
    linear: Floats
    labels: Integers
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class Assessment:
    """Totals are of weights. With over two classes, each row asks one question for each class."""

    rows: int
    """Fewer than were held out, if they are a sample."""
    scores: Scores
    cuts: Floats
    """Rising probabilities, from 0."""
    flagged: Floats
    """(2, cuts): the negatives, then the positives, whose probability is at least each cut."""
    calibration: Floats
    """(3, bins): the mean probability, the share that came true, and the total."""
    confusion: Floats
    """(3, pairs that occur): the true class, the most likely class, and the total."""

    def __post_init__(self) -> None:
        arrays = self.cuts, self.flagged, self.calibration, self.confusion
        shapes = [array.shape[:-1] for array in arrays]
        if shapes != [(), (2,), (3,), (3,)] or self.flagged.shape[1] != len(self.cuts):
            raise ValueError("the held-out curves have the wrong shape")
        if not all(array.size and ((array >= 0) & (array < np.inf)).all() for array in arrays):
            raise ValueError("the held-out curves are out of range")


class ClassScores(NamedTuple):
    """One number for each class; NaN where no row was, or was predicted to be, of the class."""

    support: Floats
    precision: Floats
    recall: Floats


def assess(folds: Sequence[Predictions]) -> Assessment:
    """Scores are means over the folds, as in the search. Curves pool the folds' rows."""
    shares = [np.ones(len(fold.labels)) if fold.weights is None else fold.weights for fold in folds]
    scores = average([measure_fully(*fold) for fold in folds], [share.sum() for share in shares])
    linear = np.concatenate([fold.linear for fold in folds])
    labels, weights = np.concatenate([fold.labels for fold in folds]), np.concatenate(shares)
    chances, likeliest = probabilities(linear), most_likely(linear)
    if linear.shape[1] == 1:
        calibration = _calibration(chances[:, 1], labels == 1, weights)
        asked, truths = chances[:, 1:], labels[:, None] == 1
    else:
        calibration = _calibration(chances.max(axis=1), labels == likeliest, weights)
        asked, truths = chances, labels[:, None] == np.arange(chances.shape[1])
    sides = asked[~truths], asked[truths]
    cuts = np.unique(np.concatenate([[0], _ROUND_CUTS, *map(_quantiles, sides)]))
    spread = None if folds[0].weights is None else np.broadcast_to(weights[:, None], asked.shape)
    flagged = [
        _at_least(cuts, side, None if spread is None else spread[where])
        for side, where in zip(sides, (~truths, truths), strict=True)
    ]
    confusion = tally_confusion(labels, likeliest, weights)
    return Assessment(len(labels), scores, cuts, np.array(flagged), calibration, confusion)


def tally_confusion(labels: Integers, predicted: Integers, weights: Floats | None) -> Floats:
    """As `Assessment.confusion`. Thousands of classes would make a full matrix large."""
    width = int(predicted.max()) + 1
    totals = np.bincount(labels.astype(np.int64) * width + predicted, weights)
    pairs = np.flatnonzero(totals)
    return np.array([*np.divmod(pairs, width), totals[pairs]], float)


def score_classes(confusion: Floats, class_count: int) -> ClassScores:
    truths, predicted = confusion[:2].astype(np.intp)
    totals = confusion[2]
    right = np.bincount(truths, totals * (truths == predicted), class_count)
    support, claimed = (np.bincount(codes, totals, class_count) for codes in (truths, predicted))
    with np.errstate(invalid="ignore"):
        return ClassScores(support.astype(float), right / claimed, right / support)


def _quantiles(chances: Floats) -> Floats:
    """Cuts where the rows are, however near 0 or 1, rounded so that they read as thresholds."""
    sample = np.sort(chances[:: len(chances) // (100 * _QUANTILES) + 1])
    chosen = sample[:: len(sample) // _QUANTILES + 1].tolist()
    return np.array([float(f"{p:.3g}") if p < 0.9 else _near_one(p) for p in chosen])


def _near_one(chance: float) -> float:
    return round(1 - float(f"{1 - chance:.2g}"), 15)


def _at_least(cuts: Floats, chances: Floats, weights: Floats | None) -> Floats:
    totals = np.histogram(chances, np.append(cuts, np.inf), weights=weights)[0]
    return np.cumsum(np.maximum(totals[::-1], 0), dtype=float)[::-1]


def _calibration(chances: Floats, truths: Booleans, weights: Floats) -> Floats:
    """Bins of equal width up to nearly the highest probability, so that rare events spread out."""
    sample = chances[:: len(chances) // 10_000 + 1]
    top = max(float(np.quantile(sample, 0.995)), 1e-300)
    bins = np.minimum(chances / top * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
    sums = np.array([np.bincount(bins, weights * each) for each in (chances, truths, 1)], float)
    sums = sums[:, sums[2] > 0]
    return np.vstack([sums[:2] / sums[2], sums[2]])
