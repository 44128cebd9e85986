"""Our own method, built for accuracy."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import diags

import hbench
from hbench import kernels
from hbench_plugins.blend.base_models import BaseModels, candidate_features
from hbench_plugins.blend.examples import Examples
from hbench_plugins.blend.new_classes import (
    NewClasses,
    documents_to_ask,
    expected_share,
    extra_weights,
    hidden_classes,
    prior_shift,
)
from hbench_plugins.blend.representations import (
    FOR_CODE_BOOKS,
    FOR_ONE_LABEL,
    FOR_SETS,
    Lexical,
    Semantic,
)
from hbench_plugins.blend.sets import Context, LabelOdds, learned_logistic
from hbench_plugins.blend.weights import FOR_LONG_TEXTS, PRIOR, learned_weights, prior_weights
from hbench_plugins.class_names import new_classes

_HELD_OUT_SHARE = 0.2
_USUAL_SHARE = 0.9
_NUMBERS_PER_DOCUMENT = 400


@hbench.storable("blend")
@dataclass
class Blend:
    """A weighted vote of flat and top-down SVMs, centroids, neighbours and class names.

    They see words, word pairs and runs of characters. `vectorizer` adds a second set of them over
    its vectors. The weights are learned on up to `held_out` training documents, starting from ones
    that suit most data and held to those by `pull`. Then all is trained again on every document.

    On sets of labels, the vote is a logistic regression that also sees the likeliest other labels.
    Classes with only a title or a description are answered too. `new_share` is the share of the
    labels to come that are theirs; by default it is estimated.
    """

    vectorizer: hbench.Part | None = None
    held_out: int = 4000
    pull: float = 300.0
    new_share: float | None = None

    representations: list[Lexical | Semantic] = hbench.state()
    base_models: list[BaseModels] = hbench.state()
    features: list[str] = hbench.state()
    weights: hbench.Floats = hbench.state()
    """For each of the `features` of each set of base models."""
    usual_terms: float = hbench.state()
    long_text_weights: dict[str, float] = hbench.state()
    new_classes: NewClasses | None = hbench.state(None)
    label_odds: LabelOdds | None = hbench.state(None)
    """On sets, this scores in the place of the weights."""
    depth: int = hbench.state(kernels.RANKED)

    multilabel = True
    parts: ClassVar = {"vectorizer": hbench.Vectorizer.find}
    tuning_grid: ClassVar = {"pull": [30, 300, 3000]}

    def fit(self, task: hbench.Task) -> None:
        if self.held_out < 0 or self.pull <= 0:
            raise ValueError("held_out cannot be negative, and pull must be above 0")
        if self.new_share is not None and not 0 < self.new_share < 1:
            raise ValueError("new_share must be between 0 and 1")
        described = kernels.with_descriptions(task)
        sets, code_book_alone = hbench.are_sets(task.labels), not len(task.documents)
        kinds = FOR_CODE_BOOKS if code_book_alone else FOR_SETS if sets else FOR_ONE_LABEL
        self.representations = [Lexical(kinds)]
        if self.vectorizer is not None:
            self.representations.append(Semantic(hbench.Vectorizer(self.vectorizer).fit(described)))
        examples = Examples.of(task, self.representations)
        lengths = described.documents.counts.getnnz(axis=1)
        # On sets, a long text has more labels, so its scores are not scaled.
        self.usual_terms = np.inf if sets else max(1, np.quantile(lengths, _USUAL_SHARE))
        self.features, self.long_text_weights = list(PRIOR), dict(FOR_LONG_TEXTS)
        self.weights = prior_weights(len(self.representations), code_book_alone)
        self.new_classes = self.label_odds = None
        self.depth = kernels.places(task.depth, len(task.taxonomy))
        # Where every class is new, none is at a disadvantage.
        new = new_classes(task)[: None if task.label_matrix.nnz else 0]
        (self._fit_sets if sets else self._fit_one_label)(task, examples, new)

    def _fit_one_label(self, task: hbench.Task, examples: Examples, new: np.ndarray) -> None:
        labels = np.asarray(task.labels)
        if len(held := _held_out(labels, self.held_out, task.seed)):
            hidden = hidden_classes(task) if len(new) else new
            undocumented, lost = np.union1d(new, hidden), np.flatnonzero(np.isin(labels, hidden))
            asked = np.append(
                held[~np.isin(held, lost)], documents_to_ask(labels, hidden, task.seed)
            )
            candidates, features = candidate_features(
                examples.base_models(np.union1d(held, lost), by_name=undocumented),
                examples.documents(asked),
                self.features,
            )
            truth = labels[asked]
            others = np.where(np.isin(candidates, undocumented), -1, candidates)
            self.weights = learned_weights(features, others, truth, self.weights, self.pull)
            if len(hidden):
                weights, bias = extra_weights(
                    features, candidates, truth, self.weights, undocumented
                )
                bias += prior_shift(truth, undocumented, len(new), self._share(task, new))
                self.new_classes = NewClasses.of(new, len(task.taxonomy), weights, bias)
        self.base_models = examples.base_models(without=held[:0], by_name=new)

    def _fit_sets(self, task: hbench.Task, examples: Examples, new: np.ndarray) -> None:
        """New classes would crowd rare labels off the shortlist, so only their names find them."""
        classes, labels = kernels.classes_of(examples.labels), task.label_matrix
        count = min(self.held_out, int(_HELD_OUT_SHARE * len(task.documents)))
        order = np.random.default_rng(task.seed).permutation(len(task.documents))
        held, rest = order[:count], order[count:]
        hidden = hidden_classes(task) if len(new) else new
        documented, logistic = np.setdiff1d(kernels.classes_of(labels[rest]), hidden), None
        if labels[held].nnz and len(documented):
            undocumented = np.setdiff1d(classes, documented)
            without = np.append(held, examples.class_texts(undocumented))
            models = examples.unlabelled_with(hidden).base_models(without, by_name=classes)
            context = Context.fit(models[0].labels, task.taxonomy)
            candidates, base = candidate_features(models, examples.documents(held), self.features)
            del models
            right = kernels.are_labels(labels[held], candidates)[candidates >= 0]
            logistic = learned_logistic(
                context.features(candidates, base, self.features), right, self.pull
            )
            if len(new):
                bias = prior_shift(labels[held], undocumented, len(new), self._share(task, new))
                self.new_classes = NewClasses.of(new, len(task.taxonomy), 0 * self.weights, bias)
        self.base_models = examples.base_models(examples.class_texts(new), by_name=classes)
        context = Context.fit(self.base_models[0].labels, task.taxonomy)
        self.label_odds = LabelOdds(context, logistic)

    def _share(self, task: hbench.Task, new: np.ndarray) -> float:
        return self.new_share or expected_share(task, new)

    def check_state(self, nodes: int) -> None:
        sets = len(self.representations)
        if len(self.base_models) != sets or len(self.weights) != sets * len(self.features):
            raise ValueError("each representation needs base models, and each feature a weight")
        if self.new_classes and len(self.new_classes.weights) != len(self.weights):
            raise ValueError("each feature needs a weight for new classes")
        if self.label_odds and not self.label_odds.suits(self.features, sets):
            raise ValueError("each feature of a label needs a weight")
        if not 0 < self.depth <= max(nodes, kernels.RANKED):
            raise ValueError("a ranking cannot be that deep")

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = [each.transform(documents) for each in self.representations]
        # A text much longer than the training texts has shrunken margins, which the biases would
        # outvote. It is scaled back up, and centroids, which have no bias, get more say.
        excess = np.maximum(1, documents.counts.getnnz(axis=1) / self.usual_terms)
        vectors[0] = diags(np.sqrt(excess), format="csr", dtype=np.float32) @ vectors[0]
        for_long = np.zeros(len(self.weights))
        for_long[: len(self.features)] = [self.long_text_weights.get(f, 0) for f in self.features]

        def rank(rows: np.ndarray) -> hbench.Ranking:
            batch = [each[rows] for each in vectors]
            candidates, features = candidate_features(self.base_models, batch, self.features)
            if self.label_odds:
                scores = self.label_odds.scores(candidates, features, self.features)
            else:
                weights = self.weights + np.outer(1 - 1 / excess[rows], for_long)
                scores = np.einsum("dcf,df->dc", features, weights)
            if self.new_classes:
                scores += self.new_classes.extra_scores(candidates, features)
            return kernels.best(candidates, scores, self.depth)

        # A set's candidates have about three times the features.
        width = kernels.for_depth(_NUMBERS_PER_DOCUMENT, self.depth) * (3 if self.label_odds else 1)
        return kernels.in_batches(np.arange(len(documents)), width, rank)


def _held_out(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Each class keeps a document.

    Unlike a data set's splits, it follows the seed and has a greatest size.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    spare = np.delete(order, np.unique(labels[order], return_index=True)[1])
    return spare[: min(most, int(_HELD_OUT_SHARE * len(labels)))]


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"blend": Blend}
