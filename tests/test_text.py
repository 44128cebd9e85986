import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hbench.text.counts import count_terms
from hbench.text.tokens import tokenize
from support import in_memory


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Vitamin-A, type_2", ["vitamin", "a", "type", "2"]),
        ("Größe cafe\u0301 ＡＢ", ["grösse", "café", "ab"]),
        ("Привет, МИР", ["привет", "мир"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("新しい靴。USB線", ["新", "し", "い", "靴", "新し", "しい", "い靴", "usb", "線"]),
    ],
)
def test_any_script_is_cut_into_terms(text, terms):
    assert tokenize(text) == terms


@given(st.text(st.characters(max_codepoint=127)))
def test_the_ascii_shortcut_changes_nothing(text):
    assert [*tokenize(text), "é"] == tokenize(f"{text} é")


def test_the_vocabulary_comes_from_training_alone():
    task, questions, _ = in_memory([("b a b", ["x"]), ("b c", ["y"])], [("b b unseen", ["x"])])
    assert task.documents.vocabulary == questions.vocabulary == ["b", "a", "c"]
    assert task.documents.counts.toarray().tolist() == [[2, 1, 0], [1, 0, 1]]
    assert questions.counts.toarray().tolist() == [[2, 0, 0]]


def test_counting_works_where_the_default_integer_has_32_bits(monkeypatch):
    cumsum = np.cumsum
    monkeypatch.setattr(np, "cumsum", lambda values, dtype=np.int32: cumsum(values, dtype=dtype))
    [documents] = count_terms(["b a b", "", "a"])
    assert documents.vocabulary == ["b", "a"]
    assert documents.counts.toarray().tolist() == [[2, 1], [0, 0], [0, 1]]
