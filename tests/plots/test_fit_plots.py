import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from logitkit import InputError, LogisticRegression, plots
from logitkit.textbook import DescentClassifier


@pytest.fixture
def ax():
    """Drawn afterwards, since that is when matplotlib reads the labels."""
    figure = Figure(dpi=40)
    yield figure.subplots()
    figure.savefig(io.BytesIO())


def test_each_path_carries_its_own_word_and_the_colour_of_its_sign(ax):
    ends = {"bad": -2.0, "$x^$": 1.0, "_good": 3.0}
    lines = np.outer([0.1, 1, 0.5], list(ends.values()))
    assert plots.coefficient_path([100, 0, 4], lines, list(ends), ax=ax) is ax
    drawn = {line.get_label(): line for line in ax.lines}
    named = {text.get_text(): text for text in ax.texts}
    for name, end in ends.items():
        x, y = drawn[name].get_data()
        assert list(y) == pytest.approx([end, 0.5 * end, 0.1 * end])
        assert named[name].xy == (x[0], end)
        red, _, blue, _ = drawn[name].get_color()
        assert (red > blue) == (end > 0)
    assert ax.get_xscale() == "log"
    assert ax.get_xlim()[0] < x[0] < 4
    assert dict(zip(ax.get_xticks(), ax.get_xticklabels(), strict=True))[x[0]].get_text() == "0"


@pytest.mark.parametrize("penalties", [[1, 10, 100, 1000], [100], [0, 100], [100, np.inf]])
def test_the_chosen_penalty_is_marked_on_any_axis(ax, penalties):
    plots.coefficient_path(penalties, np.ones((len(penalties), 2)), chosen=100, ax=ax)
    assert list(ax.lines[0].get_xdata()) == [100, 100]
    assert ax.get_xlim()[0] < 100 < ax.get_xlim()[1]


def test_folds_are_drawn_as_their_mean(ax):
    plots.validation_curve([10, 1], {"held out": [[1, 2], [3, 6]]}, ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, 4], [10, 2]]
    assert len(ax.collections) == 1


def test_losses_come_from_lists_and_models(ax):
    X, y = make_blobs(200, centers=[[0, 0], [1, 1]], random_state=0)
    slow, quick = DescentClassifier().fit(X, y), LogisticRegression(solver="gd").fit(X, y)
    plots.loss_curves({"list": [3, 2], "$x^$": slow, "_gd": quick}, ax=ax)
    expected = [[3, 2], slow.loss_history, list(quick.history_[1:])]
    assert [list(line.get_ydata()) for line in ax.lines] == expected
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["list", "$x^$", "_gd"]
    assert ax.get_xscale() == ax.get_yscale() == "log"


@pytest.mark.parametrize("model", [LogisticRegression(), KNeighborsClassifier(1)])
def test_each_blob_lies_in_the_region_of_its_class(ax, model):
    centres = np.array([[0, 0], [9, 0], [0, 20]])
    X, codes = make_blobs(30, centers=centres, random_state=0)
    frame, y = pd.DataFrame(X, columns=["width", "height"]), np.array(["a", "b", "c"])[codes]
    plots.decision_regions(model.fit(frame, y), frame, y, ax=ax)
    regions, (left, right, low, high) = ax.images[0].get_array(), ax.images[0].get_extent()
    across, up = ((centres - [left, low]) / [right - left, high - low] * len(regions)).astype(int).T
    assert regions[up, across].tolist() == [0, 1, 2]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("width", "height")


def test_wrong_shapes_are_named(ax):
    with pytest.raises(InputError, match="two columns"):
        plots.decision_regions(None, np.ones((5, 3)), ax=ax)
    with pytest.raises(InputError, match="one row for each"):
        plots.coefficient_path([1, 2], np.ones((3, 2)), ax=ax)
    with pytest.raises(InputError, match="list of losses"):
        plots.loss_curves(np.ones((2, 2)), ax=ax)
