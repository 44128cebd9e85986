import json
import zipfile

import pytest

import hbench
from hbench.api.sources import find_problem
from hbench.store import bundles
from support import ROOT, SHOP, corpus, made_up, rewritten, store, write_table

INDEX = "hbench-bundle.json"
FIXTURES = ROOT / "tests/fixtures/format-1"


def edited(**changes):
    def edit(content):
        index = json.loads(content)
        index["entries"][-1]["run"] |= changes
        return json.dumps(index)

    return {INDEX: edit}


def test_a_bundle_is_scored_again_marked_and_imported_once(project):
    [run] = project.submit(
        project.plugin("mine", fit="print(task.documents.texts)", predict="return [1] * 20")
    )
    project.submit("majority")
    project.run("export", "mine", "-o", "b.zip")
    with zipfile.ZipFile(project.folder / "b.zip") as archive:
        assert b"menshoes" not in b"".join(map(archive.read, archive.namelist()))
    (project.folder / "b.zip").write_bytes(rewritten("b.zip", edited(metrics={"accuracy": 1})))

    other = "--db", "other.db"
    project.env["HBENCH_CACHE"] = str(project.folder / "another machine")
    assert "--dataset" in project.refusal("import", "b.zip", *other)
    assert "Imported 1; 0" in project.run("import", "b.zip", "-d", "shop", *other).out
    assert "Imported 0; 1" in project.run("import", "b.zip", *other).out
    [row] = project.rows(*other)
    assert (row["source"], row["metrics"], row["fit"]) == ("imported", run["metrics"], run["fit"])
    assert "self-reported" in project.run("board", "-d", "shop", *other).out

    write_table(project.folder / "shop/test.csv", corpus(SHOP, 4, seed=9))
    assert "fingerprint" in project.refusal("import", "b.zip", "-d", "shop", "--db", "third.db")
    assert "not a bundle" in project.refusal("export", "-o", "other.db")


def test_a_bundle_and_a_board_of_the_first_format_still_open(project):
    [run] = hbench.import_runs(FIXTURES / "bundle.zip", datasets="shop/").added
    (project.folder / "old.db").write_bytes((FIXTURES / "board.db").read_bytes())
    [row] = hbench.board("shop/", db="old.db")
    assert (run.uuid, run.fit) == (row.run.uuid, row.run.fit)
    assert_same_scores(run, row.run.metrics)
    assert run.metrics["accuracy"] == 0.2


def test_a_bundle_of_the_second_release_opens_with_the_same_scores(project):
    bundle = FIXTURES.with_name("format-2") / "bundle.zip"
    with zipfile.ZipFile(bundle) as archive:
        written = [entry["run"] for entry in json.loads(archive.read(INDEX))["entries"]]
    added = hbench.import_runs(bundle, datasets="shop/").added
    assert [run.method for run in added] == ["svm", "svm", "majority"]
    for run, fields in zip(added, written, strict=True):
        assert_same_scores(run, fields["metrics"])
        assert (run.params, run.fit.seconds) == (fields["params"], fields["fit"]["seconds"])


def assert_same_scores(run, before):
    for name, score in before.items():
        assert run.metrics[name] == pytest.approx(score, abs=1e-12)


def test_a_secret_that_an_older_board_holds_reaches_no_bundle_or_report(project):
    benchmark = find_problem("shop/", "test").benchmark
    params = {"password": "hunter2", "url": "https://me:hunter2@example.org/", "C": 2}
    told = {"params": params, "log": "using hunter2", "error": "hunter2 is wrong"}
    store("leaderboard.db", benchmark, [made_up(benchmark, benchmark.truth, **told)])
    assert "hunter2" not in json.dumps(hbench.show(1).as_dict())
    hbench.export_runs("b.zip")
    with zipfile.ZipFile("b.zip") as archive:
        shared = archive.read(INDEX).decode(), hbench.report().read_text()
    assert all("hunter2" not in each and "example.org" in each for each in shared)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"0.i32": lambda nodes: nodes[:-20]}, "19 predictions for 20"),
        ({"0.i32": lambda nodes: b"\x7f" * len(nodes)}, "node ids"),
        ({INDEX: lambda index: index[:-9]}, "damaged"),
        ({INDEX: lambda index: index.replace(b'"format": 1', b'"format": 3')}, "newer"),
        (edited(seed="x"), "damaged"),
        (edited(model_bytes=-1), "damaged"),
        ({"0.i32": lambda nodes: bytes(100_000)}, "past the limit"),
    ],
)
def test_a_bad_bundle_is_refused_and_the_board_is_unchanged(project, monkeypatch, changes, message):
    monkeypatch.setattr(bundles, "MAX_UNPACKED_BYTES", 50_000)
    (project.folder / "b.zip").write_bytes(rewritten(FIXTURES / "bundle.zip", changes))
    with pytest.raises(hbench.UsageError, match=message):
        hbench.import_runs("b.zip", datasets="shop/")
    assert not (project.folder / "leaderboard.db").exists()


def test_another_programs_predictions_can_be_recorded_beside_a_local_row(project):
    project.submit("majority")
    (project.folder / "p.txt").write_text("\n".join(" > ".join(p) for p in SHOP for _ in range(4)))
    project.run("score", "p.txt", "-d", "shop", "--record", "majority")
    rows = [(row["source"], row["metrics"]["accuracy"], bool(row["fit"])) for row in project.rows()]
    assert rows == [("imported", 1, False), ("local", 0.2, True)]
    assert "majority (imp)" in project.run("board", "-d", "shop").out


@pytest.mark.slow
def test_a_first_run_is_ranked_among_reference_rows_which_can_be_hidden(project):
    project.submit("majority", dataset="icd10")
    sources = [(row["method"], row["source"]) for row in project.rows(dataset="icd10")]
    assert {("svm", "reference"), ("pecos", "reference")} < set(sources)
    assert [source for method, source in sources if method == "majority"] == ["local"]
    assert len(project.rows("--no-reference", dataset="icd10")) == 1
    assert project.rows() == []
