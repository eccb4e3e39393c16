import pytest
from matplotlib.figure import Figure

from logitkit import InputError
from logitkit.plots.confusion import confusion_matrix
from logitkit.plots.curves import calibration_curve, roc_curve
from logitkit.plots.terms import strongest_terms


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_bars_run_from_most_positive_to_most_negative(ax):
    strongest_terms([1, -3, 0, 4, -1, 2, -2], list("abcdefg"), top=2, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == list("dfgb")
    assert [bar.get_width() for bar in ax.patches] == [4, 2, -2, -3]


def test_true_classes_are_rows(ax):
    confusion_matrix([[50, 7], [0, 1200]], ["a", "b"], ax=ax)
    numbers = {text.get_position(): text.get_text() for text in ax.texts}
    assert numbers == {(0, 0): "50", (1, 0): "7", (1, 1): "1,200"}


def test_rare_events_fill_the_calibration_plot(ax):
    calibration_curve([0.001, 0.02], [0.002, 0.03], [900, 100], ax=ax)
    assert 0.03 < ax.get_xlim()[1] == ax.get_ylim()[1] < 0.04


@pytest.mark.parametrize(
    ("plot", "arguments"),
    [
        (roc_curve, ([0, 1], [0])),
        (calibration_curve, ([0.5], [0.5], [1, 2])),
        (confusion_matrix, ([[1]], ["a", "b"])),
        (strongest_terms, ([1, 2], ["a"])),
    ],
)
def test_lists_that_do_not_match_are_refused(ax, plot, arguments):
    with pytest.raises(InputError):
        plot(*arguments, ax=ax)
