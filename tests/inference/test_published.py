"""Tables printed by R, statsmodels and logistf, and cases that can be worked by hand."""

import math

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from statsmodels.api import GLM, add_constant, families

import logitkit


def assert_printed(result, digits, expected, columns=("estimate", "std_error")):
    terms = {term["term"]: term for term in result.summary["terms"]}
    found = {name: tuple(round(terms[name][key], digits) for key in columns) for name in expected}
    assert found == expected


def test_south_african_heart_disease(shared_data):
    expected = {
        "(intercept)": (-4.130, 0.964),
        "sbp": (0.006, 0.006),
        "tobacco": (0.080, 0.026),
        "ldl": (0.185, 0.057),
        "famhist=Present": (0.939, 0.225),
        "obesity": (-0.035, 0.029),
        "alcohol": (0.001, 0.004),
        "age": (0.043, 0.010),
    }
    path = shared_data / "reference/SAheart.csv"
    result = logitkit.infer(path, "chd", ignore=["adiposity", "typea"])
    assert_printed(result, 3, expected)
    assert result.to_frame()["term"].to_list() == list(expected)
    assert result.summary["notes"] == ["Left out 'row.names': an identifier."]


@pytest.mark.parametrize("name", ["reference/Default.csv", "messy/Default.xlsx"])
def test_default(shared_data, name):
    features = ["student", "balance", "income"]
    expected = {
        "(intercept)": (-10.869045, 0.492273),
        "balance": (0.005737, 0.000232),
        "income": (0.000003, 0.000008),
        "student=Yes": (-0.646776, 0.236257),
    }
    assert_printed(logitkit.infer(shared_data / name, "default", features=features), 6, expected)


@pytest.mark.parametrize(
    "model",
    [{"target": "admit", "categorical": "rank"}, {"formula": "admit ~ gre + gpa + C(rank)"}],
)
def test_admissions(shared_data, model):
    result = logitkit.infer(shared_data / "reference/ucla_binary.csv", **model)
    expected = {
        "(intercept)": (-3.989979, 1.139951),
        "gre": (0.002264, 0.001094),
        "gpa": (0.804038, 0.331819),
        "rank=2": (-0.675443, 0.316490),
        "rank=3": (-1.340204, 0.345306),
        "rank=4": (-1.551464, 0.417832),
    }
    assert_printed(result, 6, expected)
    assert [round(result.summary[key], 2) for key in ("deviance", "aic")] == [458.52, 470.52]


def test_admissions_profile_is_the_exact_root_that_r_interpolates(shared_data):
    path = shared_data / "reference/ucla_binary.csv"
    result = logitkit.infer(path, "admit", categorical="rank", intervals="profile")
    gpa = result.summary["terms"][2]
    y, gre, values, rank = np.loadtxt(path, delimiter=",", skiprows=1).T
    others = add_constant(np.column_stack([gre, rank[:, None] == [2, 3, 4]]))

    def signed_root(slope):
        held = GLM(y, others, families.Binomial(), offset=slope * values).fit(tol=1e-12)
        rise = max(held.deviance - result.summary["deviance"], 0)
        return math.copysign(math.sqrt(rise), slope - gpa["estimate"])

    ends = [gpa["ci_low"], gpa["ci_high"]]
    assert [signed_root(end) for end in ends] == pytest.approx([-1.959964, 1.959964], abs=1e-6)
    # R's confint takes a dozen points of the profile, and joins 3 times as many on a spline
    # through them with straight lines. That is how its printed digits come about.
    step, slopes = gpa["std_error"] * 2.497705 / 5, [gpa["estimate"]]
    for side in (-1, 1):
        for count in range(1, 10):
            slopes.append(gpa["estimate"] + side * count * step)
            if abs(signed_root(slopes[-1])) >= 2.497705:
                break
    slopes.sort()
    grid = np.linspace(slopes[0], slopes[-1], 3 * len(slopes))
    roots = CubicSpline(slopes, [signed_root(slope) for slope in slopes])(grid)
    as_in_r = np.interp([-1.959964, 1.959964], roots, grid)
    assert as_in_r == pytest.approx([0.160296, 1.464143], abs=1e-6)
    assert ends == pytest.approx([0.160296, 1.464143], abs=2e-5)


def test_urinary_tract_infections(shared_data):
    path = shared_data / "reference/sex2.csv"
    result = logitkit.infer(path, "case", firth=True)
    estimates = [0.120254, -1.105981, -0.068817, 2.268875, -2.111408, -0.788317, 3.096012]
    assert result.to_frame()["estimate"].round(6).to_list() == estimates
    intervals = {"age": (-1.973788, -0.307425), "dia": (0.774568, 8.030294)}
    assert_printed(result, 6, intervals, ("ci_low", "ci_high"))
    with pytest.warns(logitkit.LogitkitWarning, match="Quasi-complete separation by 'dia': 7 of"):
        logitkit.infer(path, "case")


COUNTS = [30, 10, 20, 40]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ({"x": np.repeat([1, 1, 0, 0], COUNTS), "y": np.repeat([1, 0, 1, 0], COUNTS)}, {}),
        ({"x": [1, 1, 0, 0], "y": ["yes", "no", "yes", "no"], "n": COUNTS}, {"weight": "n"}),
        ({"x": [1, 0], "y": [30, 20], "n": [40, 60]}, {"trials": "n"}),
    ],
)
def test_two_by_two_table(data, options):
    slope = logitkit.infer(data, "y", **options).summary["terms"][1]
    assert slope["estimate"] == pytest.approx(math.log(6))
    assert slope["std_error"] == pytest.approx(math.sqrt(sum(1 / count for count in COUNTS)))
    assert slope["odds_ratio"] == pytest.approx(6)


def test_firth_adds_a_half_to_each_cell_of_a_table():
    data = {"x": [1] * 5 + [0] * 10, "y": [1] * 10 + [0] * 5}
    estimates = logitkit.infer(data, "y", firth=True).to_frame()["estimate"]
    assert estimates.to_list() == pytest.approx([0, math.log(11)], abs=1e-6)
