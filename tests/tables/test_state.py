import copy
import json

import numpy as np
import pytest

from logitkit.errors import InputError
from logitkit.tables.encoder import TableEncoder
from logitkit.tables.reading import read_table

TABLE = {
    "price": ["$1.5", "", "$4", "$2"],
    "colour": ["red", "Blue", None, "red"],
    "day": ["25/12/2020", "01/06/2022", "", "02/02/2021"],
    "review": ["good film", "bad film", "good plot", None],
    "same": [1, 1, 1, 1],
}


def reloaded(encoder):
    meta, arrays = encoder.state()
    return TableEncoder.from_state(json.loads(json.dumps(meta, allow_nan=False)), arrays)


def test_a_reloaded_encoder_gives_the_same_design(read, fitted):
    for source, options in [(TABLE, {"text": ["review"]}), (read("1 2:1\n0 5:3\n"), {})]:
        result = fitted(source, **options)
        encoder = reloaded(result.encoder)
        assert result.by_term(encoder.transform(read_table(source))) == result.values
        assert (encoder.terms, encoder.columns) == (result.encoder.terms, result.encoder.columns)
        assert (encoder.scales == result.encoder.scales).all()


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from places(child, (*path, key))


@pytest.mark.parametrize("damage", [None, -1, float("nan"), "other", [], {}, True, 10**400])
def test_damaged_state_is_refused_or_still_gives_a_sound_design(fitted, damage):
    meta, arrays = fitted(TABLE, ignore=["review"]).encoder.state()
    table, refused = read_table(TABLE), 0
    for *path, last in places(meta):
        node = damaged = copy.deepcopy(meta)
        for key in path:
            node = node[key]
        node[last] = damage
        try:
            encoder = TableEncoder.from_state(damaged, arrays)
            design = encoder.transform(table)
        except InputError:
            refused += 1
            continue
        design.sparse.check_format(full_check=True)
        dense = np.empty((4, 0)) if design.dense is None else design.dense
        matrix = np.hstack([dense, design.sparse.toarray()])
        assert matrix.shape == (4, encoder.term_count)
        assert np.isfinite(matrix).all()
    assert refused > 20
