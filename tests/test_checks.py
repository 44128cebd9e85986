from dataclasses import make_dataclass
from textwrap import dedent, indent

import numpy as np
import pytest

import hbench

SOUND = """
class Sound:
    def fit(self, task):
        self.classes = np.unique(task.labels)
        counts = task.documents.counts.toarray()
        self.centroids = np.array([counts[task.labels == c].mean(axis=0) for c in self.classes])

    def scores(self, counts):
        return counts @ self.centroids.T

    def predict(self, documents):
        scores = self.scores(documents.counts.toarray())
        return hbench.Ranking(self.classes[scores.argmax(1), None], scores.max(1, keepdims=True))
"""
# Each is a subclass's body that breaks one rule.
BREAKS = {
    "repeats_for_a_seed": """
        def fit(self, task):
            super().fit(task)
            self.centroids += np.random.default_rng().random(self.centroids.shape) / 100""",
    "ignores_batch_and_order": """
        def scores(self, counts):
            return super().scores(counts / len(counts))""",
    "survives_saving": """
        def __getstate__(self):
            return vars(self) | {"centroids": self.centroids.round()}""",
    "leaves_its_input_unchanged": """
        def fit(self, task):
            task.documents.counts.data[:] = 1
            super().fit(task)""",
    "copes_with_a_ragged_tree": """
        def fit(self, task):
            np.array([task.taxonomy.path(label) for label in task.labels])
            super().fit(task)""",
    "copes_with_one_document_classes": """
        def fit(self, task):
            self.second = [np.flatnonzero(task.labels == label)[1] for label in task.labels]
            super().fit(task)""",
    "copes_with_empty_documents": """
        def scores(self, counts):
            with np.errstate(invalid="ignore"):
                return super().scores(counts / counts.sum(axis=1, keepdims=True))""",
    "learns_an_easy_task": """
        def fit(self, task):
            super().fit(task)
            self.classes = np.arange(len(self.classes))""",
}


def source(body):
    return f"{SOUND}\nclass Method(Sound):{indent(dedent(body), '    ')}\n"


def failures(body):
    namespace = {"np": np, "hbench": hbench}
    exec(source(body), namespace)
    for check in hbench.CHECKS:
        try:
            check(namespace["Method"])
        except Exception:
            yield check.__name__


@pytest.mark.parametrize("rule", BREAKS)
def test_a_plugin_that_breaks_one_rule_fails_just_that_check(rule):
    assert list(failures(BREAKS[rule])) == [rule]


def test_a_sound_plugin_passes_and_invalid_output_fails_the_first_check():
    assert list(failures("\npass")) == []
    assert next(failures("\ndef predict(self, documents): return [0.5]")) == "gives_valid_output"
    assert {check.__name__ for check in hbench.CHECKS} == {"gives_valid_output", *BREAKS}


@pytest.mark.parametrize(
    ("declared", "cause"),
    [({}, r"Mine\.node would be lost"), ({"node": hbench.Floats}, r"mine\.node: expected")],
)
def test_a_storable_plugin_is_checked_by_its_state_and_not_by_pickle(declared, cause):
    members = {
        "fit": lambda self, task: setattr(self, "node", task.labels[:1]),
        "predict": lambda self, documents: np.repeat(self.node, len(documents)),
    }
    fields = [(name, kind, hbench.state()) for name, kind in declared.items()]
    [check] = (each for each in hbench.CHECKS if each.__name__ == "survives_saving")
    check(mine := make_dataclass("Mine", fields, namespace=members))
    with pytest.raises((TypeError, ValueError), match=cause):
        check(hbench.storable("mine")(mine))


@pytest.mark.parametrize("check", hbench.CHECKS)
@pytest.mark.slow
def test_every_bundled_method_conforms(classes, check):
    for method in classes.values():
        check(method)


def test_the_command_names_the_check_and_the_mend_and_outlives_a_crash(project):
    crashes = "if not documents.counts[0].nnz: os._exit(9)\nreturn [0] * len(documents)"
    lines = project.run("check", project.plugin("mine", predict=crashes), code=1).out
    assert "FAILED copes with empty documents\n       the plugin exited with code 9" in lines
    assert "FAILED learns an easy task" in lines
    assert "Return ids from task.labels" in lines
    assert "7 of 9" in lines
    assert "9 of 9" in project.run("check", "majority").out
