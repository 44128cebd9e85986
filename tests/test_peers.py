import json
import subprocess

import pytest

from support import ROOT, WIDE, absent, corpus, write_table

PEERS = ["linear-svc", "hiclass", "omikuji", "napkinxc", "fasttext", "pecos"]
PEERS += ["sklearn-knn", "topn-centroid"]


@pytest.mark.slow
def test_the_peers_learn_in_their_own_environment_and_write_to_the_same_board(project):
    command = ROOT / ".venv-peers/bin/hbench"
    if not command.exists():
        absent("the peers are not installed: run `make peers`")
    paths = [*WIDE[:8], ("z",), ("y", "x")]
    write_table(project.folder / "wide/train.csv", corpus(paths, 60, seed=0))
    write_table(project.folder / "wide/test.csv", corpus(paths, 5, seed=1))
    result = subprocess.run(
        [command, "submit", *PEERS, "-d", "wide", "--json"], capture_output=True
    )
    assert result.returncode == 0, result.stderr
    assert min(run["metrics"]["accuracy"] for run in json.loads(result.stdout)) > 0.8
    project.submit("majority", dataset="wide")
    assert {row["method"] for row in project.rows(dataset="wide")} == {*PEERS, "majority"}
