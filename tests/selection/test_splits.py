import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from logitkit.selection.splits import stratified_folds, stratified_split

class_sizes = st.lists(st.integers(2, 60), min_size=2, max_size=5)


def labels_of(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


@given(class_sizes, st.integers(2, 4), st.integers(0, 99))
def test_folds_hold_out_each_row_once_and_share_each_class_evenly(sizes, count, seed):
    labels = labels_of(sizes)
    splits = stratified_folds(labels, count, seed)
    assert len(splits) == count
    assert sorted(np.concatenate([split.validation for split in splits])) == list(range(sum(sizes)))
    for train, validation in splits:
        assert sorted([*train, *validation]) == list(range(len(labels)))
        held_out = np.bincount(labels[validation], minlength=len(sizes))
        assert np.all(np.abs(held_out - np.array(sizes) / count) < 1)


@given(st.lists(st.integers(30, 300), min_size=2, max_size=5), st.floats(0.05, 0.9))
def test_a_split_holds_out_the_fraction_of_each_class(sizes, fraction):
    labels = labels_of(sizes)
    [(_, validation)] = stratified_split(labels, fraction, 0)
    assert np.all(np.abs(np.bincount(labels[validation]) - fraction * np.array(sizes)) <= 1)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=2, max_size=80))
def test_groups_stay_whole_and_every_class_is_always_trained_on(rows):
    labels, groups = np.array(rows).T
    splits = stratified_folds(labels, 4, 0, groups) + stratified_split(labels, 0.3, 0, groups)
    for train, validation in splits:
        assert len(validation) > 0
        assert not set(groups[train]) & set(groups[validation])
        assert set(labels[train]) == set(labels)


def test_groups_with_a_rare_class_are_spread_over_the_folds():
    groups = np.repeat(np.arange(100), 10)
    labels = np.zeros(1000, dtype=int)
    labels[[0, 10, 20, 30, 40]] = 1
    splits = stratified_folds(labels, 5, 3, groups)
    assert [labels[split.validation].sum() for split in splits] == [1] * 5
    assert [len(split.validation) for split in splits] == [200] * 5


def test_a_class_of_one_row_is_never_held_out():
    splits = stratified_folds(labels_of([50, 50, 1]), 5, 0)
    assert all(100 in split.train for split in splits)
    assert sum(len(split.validation) for split in splits) == 100


def test_the_seed_alone_decides_the_folds():
    first, again, other = (stratified_folds(labels_of([40, 40]), 5, seed) for seed in (1, 1, 2))
    assert np.array_equal(first[0].validation, again[0].validation)
    assert not np.array_equal(first[0].validation, other[0].validation)
