"""The wheel, in a clean environment, as a plugin's author would use it."""

import json
import re
import subprocess
import sys

from support import ROOT


def documented(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)[1]


def test_the_wheel_runs_svm_and_the_documented_plugin(tmp_path):
    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin/my_majority.py").write_text(documented("python"))
    (tmp_path / "plugin/pyproject.toml").write_text(documented("toml"))
    run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", ROOT)
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-compile", *tmp_path.glob("dist/*.whl"), "./plugin")

    svm, mine = json.loads(run("env/bin/hbench", "submit", "svm", "my-majority", "--json"))
    assert svm["dataset"] == "icd10"
    assert svm["metrics"]["accuracy"] > 0.66
    assert (mine["package"], mine["status"]) == ("my-majority", "ok")
