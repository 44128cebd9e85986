"""A user's folder to run the real command in, and small data to run it on."""

import csv
import io
import json
import os
import socket
import subprocess
import sys
import time
import zipfile
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from textwrap import dedent, indent
from uuid import uuid4

import cloudpickle
import numpy as np
import pytest

import hbench
from hbench.api.sources import find_problem
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE, load_questions, load_task
from hbench.labels import Predictions
from hbench.models.answers import checked_answer
from hbench.records import Benchmark, Cost, Outcome, Run
from hbench.store.database import Database
from hbench.store.queries import add_runs
from hbench.text.counts import count_terms, keep_training_terms

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
LSHTC_TASK2 = "data/lshtc1-small/Task2_Train:RDFData_Test:CrawlData"
HBENCH = Path(sys.executable).with_name("hbench")
METHODS = ["svm", "centroid", "knn-nb", "pa", "hsvm"]
METHODS += ["poly-svm", "ooz", "online", "two-level-svm", "knn", "echo"]
STRATEGIES = ["flat", "lcn", "lcpn", "lcl", "global"]
METHODS += [*STRATEGIES, "blend"]

SHOP = [
    ("Men", "Shoes"),
    ("Men", "Hats"),
    ("Women", "Shoes"),
    ("Women", "Bags", "Totes"),
    ("Toys",),
]
WIDE = list(product("abcd", "efg", "hijk"))


def corpus(paths, each, seed, noise=2, signal=3):
    """(text, path) pairs whose words hint at the path and its ancestors."""
    rng = np.random.default_rng(seed)
    rows = []
    for path in paths:
        topics = ["".join(path[: depth + 1]).lower() for depth in range(len(path))]
        for _ in range(each):
            words = [f"{topics[-1]}{rng.integers(4)}" for _ in range(signal)]
            words += [f"{rng.choice(topics)}{rng.integers(4)}"]
            words += [f"w{rng.integers(60)}" for _ in range(noise)]
            rows.append((" ".join(words), path))
    return rows


def in_memory(train, test=()):
    """A task, the documents to predict and their labels."""
    taxonomy = hbench.Taxonomy.from_paths(path for _, path in (*train, *test))
    texts = [text for text, _ in train], [""] * len(taxonomy), [text for text, _ in test]
    *training, questions = count_terms(*texts)
    documents, descriptions, questions = keep_training_terms(training, questions)
    labels, truth = (np.array([taxonomy.node(p) for _, p in rows]) for rows in (train, test))
    return hbench.Task(documents, labels, taxonomy, descriptions), questions, truth


def ranking(classifier, task, questions):
    classifier.fit(task)
    answer = cloudpickle.loads(cloudpickle.dumps(classifier)).predict(questions)
    checked_answer(answer, len(questions), len(task.taxonomy))
    return answer


def real(folder, split="test"):
    """As `in_memory`, for a data set's folder."""
    problem = find_problem(folder, split)
    task = load_task(problem.folder / TASK_FILE)
    questions = load_questions(problem.folder / QUESTIONS_FILE)
    return task, questions, problem.benchmark.truth[problem.shuffle]


def absent(reason, promised_by="HBENCH_SKIP_NOTHING"):
    """.ci/run installs everything, so there a missing thing is a failure."""
    pytest.fail(reason) if os.environ.get(promised_by) else pytest.skip(reason)


def require(module, extra):
    if not find_spec(module):
        absent(f"{module} is not installed: it is in the {extra} extra")


def write_table(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8", newline="") as output:
        csv.writer(output).writerows([("text", "path"), *((t, " > ".join(p)) for t, p in rows)])


def plugin_source(
    name, fit="pass", predict="return np.zeros(len(documents), int)", top="", body=""
):
    def block(code, depth):
        return indent(dedent(code).strip(), " " * depth)

    return f"""
import os, signal, subprocess, sys, time
import cloudpickle
import numpy as np
import hbench
{block(top, 0)}

class Method:
{block(body, 4)}
    def fit(self, task):
{block(fit, 8)}
    def predict(self, documents):
{block(predict, 8)}

@hbench.hookimpl
def hbench_classifiers():
    return {{{name!r}: Method}}
"""


class Project:
    """A working folder with the data set `shop` in it."""

    def __init__(self, folder):
        self.folder, self.prefix = folder, []
        self.env = {"COLUMNS": "80", "PYTHONPATH": str(folder / "site-packages")}
        write_table(folder / "shop/train.csv", corpus(SHOP, 8, seed=0))
        write_table(folder / "shop/test.csv", corpus(SHOP, 4, seed=1))

    def start(self, *args, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = [*self.prefix, HBENCH, *map(str, args)]
        return subprocess.Popen(
            command, cwd=self.folder, env=os.environ | self.env, **pipes | options
        )

    def run(self, *args, code=0):
        process = self.start(*args)
        process.out, process.err = process.communicate(timeout=300)
        assert process.returncode == code, process.err
        return process

    def refusal(self, *args):
        process = self.run(*args, code=2)
        assert "Traceback" not in process.err
        assert process.out == ""
        return process.err

    def submit(self, *args, dataset="shop", code=0):
        return json.loads(self.run("submit", *args, "-d", dataset, "--json", code=code).out)

    def rows(self, *args, dataset="shop"):
        return json.loads(self.run("board", "-d", dataset, "--format", "json", *args).out)

    def plugin(self, name, **parts):
        (self.folder / f"{name}.py").write_text(plugin_source(name, **parts), encoding="utf-8")
        return f"{name}.py"

    def install(self, package, source):
        """Lay out a distribution as pip would."""
        info = self.folder / f"site-packages/{package}-1.2.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[hbench]\n{package} = {package}\n")
        (info.parent / f"{package}.py").write_text(source)


def rewritten(source, changes):
    """A zip's bytes, with each member in `changes` passed through its function."""
    output = io.BytesIO()
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(output, "w") as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, bytes)(old.read(name)))
    return output.getvalue()


def benchmark_of(tree, truth, sizes=None, split="test", classes=None):
    sizes = np.ones(len(tree), int) if sizes is None else np.array(sizes)
    truth = truth if hasattr(truth, "tocsr") else np.array(truth)
    return Benchmark(uuid4().hex, split, tree, truth, sizes, classes, None)


def guesses(benchmark, skill, rng):
    """Right with that chance, and otherwise any node."""
    anything = rng.integers(len(benchmark.taxonomy), size=len(benchmark.truth))
    return np.where(rng.random(len(anything)) < skill, benchmark.truth, anything)


def made_up(benchmark, predicted, seconds=1.0, mb=100.0, **fields):
    """An outcome with given predictions and costs, for what works from stored runs alone."""
    if not isinstance(predicted, Predictions):
        predicted = Predictions.of_one_label(np.array(predicted))
    cost = Cost(seconds / 2, seconds / 2, mb, 0, 0, 0, 0)
    usual = {"method": "m", "dataset": "made-up", "params": {}, "seed": 0, "status": "ok"}
    usual |= {"created": "2026-01-01T00:00:00+00:00", "package": None, "version": None}
    usual |= {"source_hash": "0", "threads": 1, "processor": "P", "libraries": {}}
    run = Run(
        uuid=str(uuid4()),
        **{key: getattr(benchmark, key) for key in ("split", "classes", "fingerprint")},
        metrics=hbench.evaluate(
            benchmark.taxonomy, benchmark.truth, predicted.chosen, predicted.ranking
        ),
        **{"fit": cost, "predict": cost, "model_bytes": 10, "models": 1} | usual | fields,
    )
    return Outcome(run, predicted)


def store(db, benchmark, outcomes):
    return add_runs(Database(db), [(benchmark, outcome) for outcome in outcomes])


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
