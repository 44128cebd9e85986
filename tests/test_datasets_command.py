import json
import shutil
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import hbench
from hbench.api.sources import find_problem
from hbench.data import downloads
from support import LSHTC_TASK2, SHOP, corpus, write_table


@pytest.fixture(autouse=True)
def own_names(tmp_path, monkeypatch):
    monkeypatch.setenv("HBENCH_HOME", str(tmp_path / "home"))


@pytest.mark.slow
def test_choices_are_asked_for_printed_and_remembered(project):
    rows = "".join(
        f"{n},{text},{'/'.join(path)}\n" for n, (text, path) in enumerate(corpus(SHOP, 9, 0))
    )
    (project.folder / "t.csv").write_text(f"nr,words,queue\n{rows}")
    asked = project.refusal("submit", "majority", "-d", "t.csv")
    assert all(part in asked for part in ("'nr', 'words', 'queue'", "--text", "--label"))

    options = "--text", "words", "--label", "queue"
    printed = project.run("submit", "majority", "-d", "t.csv", *options).err
    assert "text from 'words'; labels from 'queue', cut at '/'" in printed
    project.run("datasets", "add", "tickets", "t.csv", *options)
    assert "tickets" in project.run("datasets", "list").out
    [run] = project.submit("majority", dataset="tickets")
    assert project.rows(dataset="t.csv")[0]["fingerprint"] == run["fingerprint"]
    assert "already means" in project.refusal("datasets", "add", "tickets", "shop")
    project.run("datasets", "remove", "tickets")
    assert "no data set 'tickets'" in project.refusal("datasets", "show", "tickets")


def test_the_audit_finds_each_kind_of_fault_and_shows_labels_as_text(project):
    hostile = "[red]x[/red]\x1b[2J"
    train = [("hat", ["A"]), ("bag", ["A"]), ("Bag", [hostile]), ("", ["a"])]
    write_table(project.folder / "odd/train.csv", train)
    write_table(project.folder / "odd/test.csv", [("hat", ["A"]), ("new", ["C"])])
    audit = json.loads(project.run("datasets", "show", "odd", "--json").out)
    assert audit["documents"] == {"train": 4, "test": 2}
    assert [finding.split(" (")[0] for finding in audit["findings"]] == [
        "1 of 2 test documents is also in the training split, which inflates scores",
        "2 of 4 train documents are labelled otherwise in a copy",
        "1 of 4 train documents is empty",
        "1 of 2 test documents is in classes with no training document",
        "2 categories differ from a sibling only in letter case or a full stop, "
        "and count as different",
    ]
    assert r"[red]x[/red]\x1b[2J (1)" in project.run("datasets", "show", "odd").out


@pytest.mark.parametrize("name", ["shop/", "shop/train.csv", "odd.jsonl", LSHTC_TASK2])
def test_an_export_reads_back_as_the_same_benchmark(request, project, name):
    records = ({"text": text, "path": ["a > b", *path]} for text, path in corpus(SHOP, 9, 0))
    (project.folder / "odd.jsonl").write_text("\n".join(map(json.dumps, records)))
    dataset = request.getfixturevalue("shared") / name if name == LSHTC_TASK2 else name
    files = hbench.export_dataset(dataset, "out")
    assert files[-1].name in ("taxonomy.txt", "cat_hier.txt")
    before, after = (find_problem(each, "test").benchmark for each in (dataset, "out/"))
    assert after.fingerprint == before.fingerprint


def test_lshtc_is_registered_from_an_archive(project, shared):
    assert "--from PATH" in project.refusal("submit", "majority", "-d", "lshtc1-small-task2")
    archive = shutil.make_archive("dry-run", "tar", shared / "data", "lshtc1-small")
    names = project.run("datasets", "fetch", "lshtc1-small", "--from", archive).out.split()
    assert names == ["lshtc1-small", *(f"lshtc1-small-task{task}" for task in "124")]
    named, given = (find_problem(each, "test") for each in (names[2], shared / LSHTC_TASK2))
    assert named.benchmark.fingerprint == given.benchmark.fingerprint


def test_web_of_science_numbers_children_within_their_parent(project):
    (folder := project.folder / "WebOfScience/WOS46985").mkdir(parents=True)
    for name, lines in {"X": "abcdef", "YL1": "000111", "YL2": "000000"}.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    hbench.fetch_dataset("wos", "WebOfScience")
    assert list(hbench.audit_dataset("wos").as_dict()["class_sizes"]) == ["0 > 0", "1 > 0"]
    (folder / "YL2.txt").write_text("0\n")
    assert "YL2.txt 1" in project.refusal("datasets", "show", "wos")


@pytest.fixture
def mirror(project, monkeypatch):
    """DBPedia's three files, tiny, on a loopback server whose `fault` can be set."""
    content = (project.folder / "shop/train.csv").read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(
                {"cut": content[:99], "altered": content.upper()}.get(server.fault, content)
            )

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.fault, server.requests = None, 0
    threading.Thread(target=server.serve_forever).start()
    monkeypatch.setenv("HBENCH_DBPEDIA_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HBENCH_CACHE", str(project.folder / "cache"))
    checksums = dict.fromkeys(downloads.DBPEDIA_FILES, sha256(content).hexdigest())
    monkeypatch.setattr(downloads, "DBPEDIA_FILES", checksums)
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(("fault", "cause"), [("cut", "Error"), ("altered", "checksum is wrong")])
def test_a_bad_download_is_not_kept_and_a_good_one_is_made_once(project, mirror, fault, cause):
    mirror.fault = fault
    with pytest.raises(hbench.UsageError, match=f"Cannot download .*{cause}.* --from PATH"):
        hbench.fetch_dataset("dbpedia")
    assert not list((project.folder / "cache/dbpedia").iterdir())
    mirror.fault = None
    for _ in range(2):
        assert hbench.audit_dataset("dbpedia").documents == {
            "train": 40,
            "validation": 40,
            "test": 40,
        }
    assert mirror.requests == 1 + 3
