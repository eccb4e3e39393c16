import json

import numpy as np
import pytest

from logitkit.errors import InputError
from logitkit.tables.labels import LabelEncoder, fit_labels
from logitkit.tables.reading import read_table


def labels_of(cells, positive=None):
    encoder, codes = fit_labels(read_table({"y": cells}), "y", positive)
    assert LabelEncoder.from_state(json.loads(json.dumps(encoder.state()))) == encoder
    return encoder, codes.tolist()


@pytest.mark.parametrize(
    ("cells", "classes", "codes"),
    [
        (["Yes", "yes ", "YES", "no", "Yes"], ("no", "Yes"), [1, 1, 1, 0, 1]),
        ([10, 9, -1], (-1, 9, 10), [2, 1, 0]),
        (["10", "9", "9.0"], ("9", "10"), [1, 0, 0]),
        ([1.0, np.nan, 0.0], (0.0, 1.0), [1, -1, 0]),
        ([True, None, False], (False, True), [1, -1, 0]),
        (["a", " ", "?", "NA", "b"], ("a", "b"), [0, -1, -1, -1, 1]),
        (["EU", "NA", "AS"], ("AS", "EU", "NA"), [1, 2, 0]),
        (["1.000000e+00", "−1", "1,0", "-"], ("-1", "1"), [1, 0, 1, -1]),
        (["+", "-"], ("+", "-"), [0, 1]),
        (["none", "mild"], ("mild", "none"), [1, 0]),
    ],
)
def test_classes_and_codes(cells, classes, codes):
    encoder, found = labels_of(cells)
    assert (encoder.classes, found) == (classes, codes)
    assert list(map(type, encoder.classes)) == list(map(type, classes))


def test_a_files_labels_get_the_type_that_a_data_frame_would_give_them(read):
    assert fit_labels(read("x,y\n1,+1\n2,-1\n3,1.0\n"), "y")[0].classes == (-1, 1)
    encoder = fit_labels(read("x,y\n1,TRUE\n2,FALSE\n"), "y")[0]
    assert (encoder.decode(np.array([1])).dtype, encoder.names) == (bool, ("FALSE", "TRUE"))


@pytest.mark.parametrize(("cells", "positive"), [(["No", "yes"], "no "), ([0, 1], "0.0")])
def test_the_positive_class_gets_code_one(cells, positive):
    assert labels_of(cells, positive)[1] == [1, 0]


@pytest.mark.parametrize(
    ("cells", "positive", "message"),
    [
        (["a", "A"], None, "only one class"),
        ([None, None], None, "no labels"),
        (np.linspace(0, 1, 50), None, "continuous"),
        (np.arange(50) * 7, None, "continuous"),
        ([f"n{at}" for at in range(50)], None, "too many"),
        ([f"n{at}" for at in range(10_001)] * 3, None, "the limit is 10,000"),
        (["a", "b"], "c", "Choose from 'a', 'b'"),
        (["a", "b", "c"], "c", "needs two classes"),
    ],
)
def test_a_target_that_cannot_be_used_is_refused(cells, positive, message):
    with pytest.raises(InputError, match=message):
        labels_of(cells, positive)


def test_a_row_of_totals_does_not_become_a_class(read):
    with pytest.raises(InputError, match=r"row 5 .* row of totals"):
        fit_labels(read("name,y\na,1\nb,0\nc,1\nTotal,2\n"), "y")


def test_new_labels_are_matched_or_named():
    encoder = labels_of([0, 1])[0]
    assert encoder.transform(read_table({"y": ["1.0", "", "0"]})).tolist() == [1, -1, 0]
    with pytest.raises(InputError, match=r"never seen: '2' \(2 rows, the first being row 1 "):
        encoder.transform(read_table({"y": [1, 2, 2]}))
