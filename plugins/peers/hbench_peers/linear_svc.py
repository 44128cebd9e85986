import hbench


class LinearSvc:
    """scikit-learn's one-vs-rest LinearSVC at its defaults, over sublinear TF-IDF."""

    multilabel = True
    citation = "Fan et al., LIBLINEAR: A Library for Large Linear Classification, JMLR 2008."

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, task: hbench.Task) -> None:
        from sklearn.svm import LinearSVC

        self.adapter = hbench.from_sklearn(LinearSVC(C=self.C))()
        self.adapter.fit(task)
        self.n_models = len(self.adapter.classes)

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        answer: hbench.Ranking = self.adapter.predict(documents)
        return answer
