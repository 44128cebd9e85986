"""The documents that confidences are learned on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hbench
from hbench.data.folds import calibration_folds

ROWS = st.lists(st.tuples(st.integers(0, 30).map("t{}".format), st.sampled_from("abcde")))


def folds_of(rows):
    return [
        (fold.kept.splits["train"], fold.held)
        for fold in calibration_folds(hbench.Dataset.from_texts(train=[(t, [c]) for t, c in rows]))
    ]


@given(ROWS)
def test_folds_keep_copies_together_and_every_class_in_training_in_any_row_order(rows):
    rows = [*rows, ("one", "z"), ("two", "z")]
    folds = folds_of(rows)
    for kept, held in folds:
        assert len(kept) + len(held) == len(rows)
        assert not set(kept.documents) & set(held.documents)
        assert set(held.labels) <= set(kept.labels)
    held_out = [set(held.documents) for _, held in folds]
    assert sum(map(len, held_out)) == len(set.union(*held_out))
    assert held_out == [set(held.documents) for _, held in folds_of(rows[::-1])]


@pytest.mark.parametrize(("documents", "fits"), [(100, 5), (10_000, 2), (20_000, 1)])
def test_large_data_is_fitted_once_to_calibrate(documents, fits):
    folds = folds_of([(f"t{row}", "ab"[row % 2]) for row in range(documents)])
    assert [len(held) for _, held in folds] == [documents / 5] * fits


def test_classes_of_one_document_leave_nothing_to_hold_out():
    with pytest.raises(hbench.UsageError, match="too few documents"):
        folds_of([("one", "a"), ("two", "b")])
