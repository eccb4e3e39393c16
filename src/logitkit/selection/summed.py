"""Scores that add up over blocks of rows, in memory that does not grow with the rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from logitkit.arrays import Floats, Integers
from logitkit.data.dataset import Block, Dataset
from logitkit.selection.scoring import Scores, loss_and_accuracy, measure

# For the AUC, log odds are rounded to this many binary digits, and held between two sizes.
_DIGITS = 10
_DROPPED_BITS = 23 - _DIGITS
_SMALLEST, _LARGEST = np.array([2.0**-12, 2.0**8], np.float32).view(np.int32) >> _DROPPED_BITS
_BINS = int(2 * (_LARGEST - _SMALLEST) + 1)
_PIECE_NUMBERS = 1 << 17


@dataclass(frozen=True)
class ScoreSums:
    weight: float = 0.0
    loss: float = 0.0
    right: float = 0.0
    histogram: Floats | float = 0.0

    @classmethod
    def of(cls, linear: Floats, labels: Integers, weights: Floats | None) -> "ScoreSums":
        total = float(len(labels) if weights is None else weights.sum())
        means = loss_and_accuracy(linear, labels, weights)
        histogram: Floats | float = 0.0
        if linear.shape[1] == 1:
            histogram = histogram_of(linear, labels, weights)
        return cls(total, means["log_loss"] * total, means["accuracy"] * total, histogram)

    def __add__(self, other: "ScoreSums") -> "ScoreSums":
        return ScoreSums(*(getattr(self, name) + getattr(other, name) for name in vars(self)))

    def scores(self) -> Scores:
        """As `measure` gives them, except that rows in one bin count as tied in the AUC."""
        scores = {"log_loss": self.loss / self.weight, "accuracy": self.right / self.weight}
        if isinstance(self.histogram, np.ndarray):
            scores["auc"] = measure(*binned_rows(self.histogram))["auc"]
        return scores


def histogram_of(linear: Floats, labels: Integers, weights: Floats | None) -> Floats:
    """Each of two classes' weight in each bin of the log odds."""
    return np.bincount(2 * _bins(linear[:, 0]) + labels, weights, 2 * _BINS).astype(float)


def binned_rows(histogram: Floats) -> tuple[Floats, Integers, Floats]:
    """Scores, labels and weights of a few rows that rank as those in the histogram do."""
    filled = np.flatnonzero(histogram)
    return (filled // 2 / _BINS)[:, None], filled % 2, histogram[filled]


def summed_scores(dataset: Dataset, coefficients: Floats, intercepts: Floats) -> Scores:
    """Log loss, accuracy and AUC from one pass."""
    (sums,) = dataset.add_up(partial(_block_sums, coefficients, intercepts))
    return sums.scores()


def _block_sums(coefficients: Floats, intercepts: Floats, block: Block) -> tuple[ScoreSums]:
    sums, coefficients = ScoreSums(), np.asfortranarray(coefficients)
    for piece in block.pieces(_PIECE_NUMBERS // len(intercepts) + 1):
        weights = None if piece.weights is None else piece.own(piece.weights)
        linear = piece.scores(coefficients, intercepts)
        sums += ScoreSums.of(linear, piece.own(piece.labels), weights)
    return (sums,)


def _bins(values: Floats) -> Integers:
    """The bits of a positive float rise with it, so its first bits number a bin."""
    bits = np.minimum(np.abs(values), 1e30).astype(np.float32).view(np.int32) >> _DROPPED_BITS
    sizes = np.clip(bits, _SMALLEST, _LARGEST) - _SMALLEST
    bins: Integers = np.where(values < 0, -sizes, sizes) + _BINS // 2
    return bins
