"""Recognising the data sets that have published results."""

from hashlib import sha256

from hbench import Table
from hbench.api.sources import find_problem
from hbench.data.downloads import DBPEDIA_FILES


def test_dbpedia_is_recognised_by_its_checksums(tmp_path, monkeypatch):
    rows = "".join(f"w{leaf},a{leaf % 70 % 9},b{leaf % 70},c{leaf}\n" for leaf in range(219))
    for name in DBPEDIA_FILES:
        content = f"text,l1,l2,l3\n{rows.replace('w', name)}".encode()
        (tmp_path / name).write_bytes(content)
        monkeypatch.setitem(DBPEDIA_FILES, name, sha256(content).hexdigest())

    def standard(**choices):
        return find_problem(Table(tmp_path, **choices), "test").benchmark.standard

    assert standard() == "dbpedia"
    assert standard(label=["l1", "l2"]) is None
    (tmp_path / "DBPEDIA_test.csv").write_text(f"text,l1,l2,l3\n{rows}")
    assert standard() is None
