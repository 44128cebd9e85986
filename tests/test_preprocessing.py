import numpy as np
import pytest
from sklearn.feature_selection import chi2

from hbench.text.options import TextOptions
from hbench.text.preprocessing import Preprocessor, chi_squared
from support import LSHTC_TASK2, WIDE, corpus, in_memory, write_table


@pytest.mark.parametrize(
    ("options", "text", "terms"),
    [
        ({"clean": True}, "<b>Hat</b> &amp; 42 x2 https://a.b/c me@d.e", {"hat", "x2"}),
        ({"stop_words": True}, "the hat and the boots", {"hat", "boots"}),
        ({"stop_words": True, "language": "ru"}, "шапка и сапоги", {"шапка", "сапоги"}),
        ({"stem": True}, "running boots", {"run", "boot"}),
        ({"stem": True, "language": "ru"}, "красные красная", {"красн"}),
        ({"lemmatize": True}, "mice were", {"mouse", "be"}),
        ({"lemmatize": True, "language": "ru"}, "шапками", {"шапка"}),
        ({"ngrams": 2}, "a b c", {"a", "b", "c", "a b", "b c"}),
        ({"char_ngrams": 4}, "hat", {"hat", "#<ha", "#hat", "#at>", "#<hat", "#hat>"}),
    ],
)
def test_each_step_treats_training_and_new_documents_alike(options, text, terms):
    task, questions, _ = in_memory([(text, ["A"])], [(f"{text} qqq", ["A"])])
    preprocessor = Preprocessor(TextOptions(**options))
    documents = preprocessor.fit(task).documents
    assert set(documents.vocabulary) == terms
    assert (preprocessor.transform(questions).counts != documents.counts).nnz == 0


def test_selection_by_frequency_and_by_chi_squared():
    task, *_ = in_memory(corpus(WIDE[:6], 9, seed=0, noise=30))
    counts, terms = task.documents.counts, np.array(task.documents.vocabulary)
    expected = chi2(counts, task.labels)[0]
    assert chi_squared(counts, task.labels) == pytest.approx(expected, rel=1e-4)

    def kept(**options):
        return set(Preprocessor(TextOptions(**options)).fit(task).documents.vocabulary)

    assert kept(min_df=20) == set(terms[counts.getnnz(axis=0) >= 20])
    assert kept(max_features=5) == set(terms[:5])
    assert kept(max_features=1, select="chi2") == {terms[expected.argmax()]}


def test_any_method_can_ask_for_it_as_a_row_of_its_own(project):
    write_table(project.folder / "pets/train.csv", [("cats", ["Cat"]), ("dogs", ["Dog"])])
    write_table(project.folder / "pets/test.csv", [("cat", ["Cat"]), ("dog", ["Dog"])])
    file = project.plugin("mine", predict="return documents.counts.toarray().argmax(axis=1)")
    project.submit(file, "--grid", "stem=true,false", "--split", "test", dataset="pets")
    rows = [(row["params"], row["metrics"]["accuracy"]) for row in project.rows(dataset="pets")]
    assert rows == [({"stem": True}, 1), ({}, 0.5)]


def test_vectors_allow_selection_and_nothing_that_needs_text(project, shared):
    assert "needs texts" in project.refusal(
        "submit", "majority", "-p", "stem=true", "-d", shared / LSHTC_TASK2
    )
    assert (
        project.submit("majority", "-p", "min_df=2", dataset=shared / LSHTC_TASK2)[0]["status"]
        == "ok"
    )
