import numpy as np

from glyphfold.space.sampling import stratified

CODES = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 4], [9000, 3000, 70, 3]))


def test_classes_keep_their_shares_and_rare_ones_enough_to_be_fitted():
    rows = stratified(CODES, 1000, np.random.default_rng(0))
    assert len(rows) == 1000 and (np.diff(rows) > 0).all()
    assert np.bincount(CODES[rows]).tolist() == [710, 237, 50, 0, 3]


def test_the_numbering_of_the_classes_changes_no_row():
    one, other = (stratified(codes, 999, np.random.default_rng(0)) for codes in (CODES, 4 - CODES))
    assert np.array_equal(one, other)
