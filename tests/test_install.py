"""The wheel in a clean environment, used as the README and CONTRIBUTING.md say."""

import json
import os
import re
import subprocess
import sys

import pytest

import hbench
from support import ROOT, SHOP, corpus, write_table

# A block to run, or one whose first line names the file to save it as.
BLOCK = re.compile(r"```(?:sh\n(?P<commands>.*?)|\w+\n# (?P<file>\S+)\n(?P<text>.*?))```", re.S)


@pytest.mark.slow
def test_the_documented_commands_work_as_typed(tmp_path):
    def run(script):
        environment = os.environ | {"PATH": f"{tmp_path}/env/bin:{os.environ['PATH']}"}
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        result = subprocess.run(["bash", "-ec", script], **options)
        assert result.returncode == 0, script + result.stdout + result.stderr
        return result.stdout

    run(f"'{sys.executable}' -m build --wheel --outdir dist '{ROOT}'")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    run(f"'{sys.executable}' -m venv env && env/bin/pip install '{wheel}[hpo]'")
    write_table(tmp_path / "products.csv", corpus(SHOP, 20, seed=0))
    write_table(tmp_path / "new.csv", corpus(SHOP, 1, seed=1))
    for page in ("README.md", "CONTRIBUTING.md", "docs/plugins.md"):
        for block in BLOCK.finditer((ROOT / page).read_text()):
            if block["file"]:
                (tmp_path / block["file"]).parent.mkdir(exist_ok=True)
                (tmp_path / block["file"]).write_text(block["text"])
            elif not block["commands"].startswith("make"):  # .ci/run calls those.
                run(block["commands"])

    def sources(options=""):
        rows = json.loads(run(f"hbench board --format json {options}"))
        return {row["method"]: row["source"] for row in rows}

    expected = {"svm": "local", "myplugin": "local", "my-majority": "local", "pecos": "reference"}
    assert sources().items() >= expected.items()
    assert sources("--db theirs.db")["myplugin"] == "imported"
    assert "9 of 9" in run(f"pip install '{ROOT}/plugins/example' && hbench check example")


def test_the_example_is_what_new_writes(tmp_path):
    written = list(hbench.new_plugin("example", tmp_path).iterdir())
    assert len(written) == 4
    for file in written:
        assert file.read_text() == (ROOT / "plugins/example" / file.name).read_text()


@pytest.mark.parametrize(
    ("name", "cause"), [("../x", "cannot be"), ("json", "already has"), ("shop", "exists")]
)
def test_new_refuses_a_name_that_would_not_work(project, name, cause):
    assert cause in project.refusal("new", name)
