import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import hbench
from support import SHOP, corpus, in_memory, require

ONES = """
import hbench
class Ones:
    def fit(self, task): pass
    def transform(self, documents): return documents.counts.sign()
hbench_vectorizers = hbench.hookimpl(lambda: {{{name!r}: Ones}})
"""


@pytest.mark.parametrize(("name", "packages"), [("ones", ["left", "right"]), ("tfidf", ["mine"])])
def test_two_vectorisers_of_one_name_clash(project, name, packages):
    for package in packages:
        project.install(package, ONES.format(name=name))
    refusal = project.refusal("submit", "flat", "-d", "shop", "-p", f"vectorizer={name}")
    assert f"The vectoriser {name!r} is claimed by" in refusal
    assert all(package in refusal for package in packages)


@pytest.fixture
def empty_hub():
    """Answers as Hugging Face does for a repository that it does not have."""

    class NotFound(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(401)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), NotFound) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("name", ["intfloat/e5-smal-v2", "./no/such/folder"])
@pytest.mark.slow
def test_a_mistyped_model_gets_a_message(project, empty_hub, name):
    require("sentence_transformers", "neural")
    project.env["HF_ENDPOINT"] = empty_hub
    [run] = project.submit("flat", "-p", f"vectorizer={name}", code=1)
    assert f"{name} is not a folder, and could not be fetched" in run["error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "repository"),
    [
        ("bert-base-uncased", "bert-base-uncased"),
        ("all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2"),
    ],
)
def test_a_short_name_means_what_it_does_to_sentence_transformers(name, repository):
    require("sentence_transformers", "neural")
    assert hbench.Vectorizer(name).inner.model == repository


@pytest.mark.slow
def test_a_prompt_goes_before_each_text():
    require("sentence_transformers", "neural")
    from sentence_transformers import SentenceTransformer

    task, questions, _ = in_memory(corpus(SHOP, 1, 0), [("a red hat", ["Men", "Hats"])])
    model = "intfloat/e5-small-v2"
    plain, prompted = (
        hbench.Vectorizer({"name": model, **settings}).fit(task).transform(questions)
        for settings in ({}, {"prompt": "query: "})
    )
    expected = SentenceTransformer(model).encode(["query: a red hat"])
    assert prompted == pytest.approx(expected, abs=1e-5)
    assert not np.allclose(plain, expected, atol=1e-3)
