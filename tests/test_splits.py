from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hbench import Dataset, UsageError
from hbench.data.splits import hold_out, splits_of_a_run
from strategies import paths
from support import SHOP, corpus

texts = st.sampled_from([f"{word} {n}" for word in ("hat", "HAT", "bag") for n in range(15)])


def train_and_scored(dataset, split):
    splits = splits_of_a_run(dataset, split)
    return splits["train"], splits[split]


def parts(rows):
    dataset = Dataset.from_texts(train=rows)
    return [
        list(zip(part.documents, map(dataset.taxonomy.path, part.labels), strict=True))
        for part in hold_out(dataset.splits["train"], dataset.taxonomy, 0.4)
    ]


@given(st.lists(st.tuples(texts, paths), min_size=1, max_size=60))
def test_no_row_is_lost_copies_stay_together_and_each_class_trains(rows):
    kept, held = parts(rows)
    assert Counter(kept + held) == Counter(rows)
    assert not {text.lower() for text, _ in kept} & {text.lower() for text, _ in held}
    assert {path for _, path in kept} == {path for _, path in rows}
    assert parts(rows[::-1]) == [kept, held]


def test_a_lone_table_is_split_70_10_20_in_every_class():
    dataset = Dataset.from_texts(train=corpus(SHOP, 100, seed=0, noise=6))
    (train, test), (again, validation) = (
        train_and_scored(dataset, s) for s in ("test", "validation")
    )
    assert train.documents == again.documents
    assert [set(Counter(s.labels).values()) for s in (train, validation, test)] == [
        {70},
        {10},
        {20},
    ]
    assert len({*train.documents, *validation.documents, *test.documents}) == 500


def test_given_splits_are_kept_and_validation_is_carved_from_train_on_demand():
    dataset = Dataset.from_texts(train=corpus(SHOP, 16, seed=0), test=corpus(SHOP, 2, seed=1))
    assert train_and_scored(dataset, "test") == (dataset.splits["train"], dataset.splits["test"])
    train, validation = train_and_scored(dataset, "validation")
    assert sorted(train.documents + validation.documents) == sorted(
        dataset.splits["train"].documents
    )


def test_too_few_documents_get_a_message():
    with pytest.raises(UsageError, match="too few"):
        train_and_scored(Dataset.from_texts(train=corpus(SHOP, 1, seed=0)), "test")


def test_a_run_gets_no_validation_document_that_is_scored():
    rows = {"train": ["a", "b"], "validation": ["c", "D "], "test": ["d", "e"]}
    dataset = Dataset.from_texts(**{s: [(t, ["A"]) for t in texts] for s, texts in rows.items()})
    assert splits_of_a_run(dataset, "test")["validation"].documents == ["c"]
    assert list(splits_of_a_run(dataset, "validation")) == ["train", "validation"]


@given(
    st.lists(st.tuples(texts, st.frozensets(st.sampled_from("abcdef"))), min_size=1, max_size=60)
)
def test_sets_are_split_alike_in_any_row_order_and_each_label_trains(rows):
    def split(rows):
        dataset = Dataset.from_texts(train=rows)
        names = dataset.taxonomy.names
        return [
            [
                (text, frozenset(names[n] for n in row.indices))
                for text, row in zip(part.documents, part.labels, strict=True)
            ]
            for part in hold_out(dataset.splits["train"], dataset.taxonomy, 0.4)
        ]

    rows = [*rows, ("both", frozenset("ab"))]
    kept, held = split(rows)
    assert Counter(kept + held) == Counter(rows)
    assert not {text.lower() for text, _ in kept} & {text.lower() for text, _ in held}
    assert set().union(*(s for _, s in kept)) == set().union(*(s for _, s in rows))
    assert split(rows[::-1]) == [kept, held]


def test_a_rare_label_gets_its_share_of_the_held_out_sets():
    rows = [(f"text {n}", {"common", f"rare {n % 20}"}) for n in range(200)]
    dataset = Dataset.from_texts(train=rows)
    _, held = hold_out(dataset.splits["train"], dataset.taxonomy, 0.2)
    assert held.labels.getnnz(axis=0).tolist() == [40] + [2] * 20
