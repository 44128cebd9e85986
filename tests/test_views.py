import csv
import io
import json
import shutil

import pytest

from support import ROOT, plugin_source

HOSTILE = "=1+1 [red]x[/red] <script> a|b_c\x1b[2J"


@pytest.fixture
def tracked(project):
    shutil.copy(ROOT / "leaderboard.db", project.folder)
    return project


@pytest.mark.parametrize("width", [40, 60, 80, 160])
def test_the_table_fits_and_cuts_no_figure(tracked, width):
    tracked.env["COLUMNS"] = str(width)
    table = tracked.run("board").out
    assert max(map(len, table.splitlines())) <= width
    assert "…" not in table
    assert f"{tracked.rows(dataset='icd10')[0]['metrics']['accuracy']:.3f}" in table
    main = ("Acc.", "Macro", "hF", "Tree", "Fit", "Predict", "Peak", "Model")
    assert all(heading in table for heading in main) == (width >= 80)
    assert ("Weighted" in table) == (width > 80)


def test_every_format_lists_the_rows_in_rank_order(tracked):
    rows = tracked.rows(dataset="icd10")
    methods, scores = [row["method"] for row in rows], [row["metrics"]["accuracy"] for row in rows]
    assert scores == sorted(scores, reverse=True)

    def lines(name):
        return tracked.run("board", "--format", name).out.splitlines()

    table = list(csv.DictReader(lines("csv")))
    assert [(r["method"], float(r["accuracy"])) for r in table] == list(
        zip(methods, scores, strict=True)
    )
    assert [line.split(" | ")[1] for line in lines("markdown")[2:] if "|" in line] == methods
    assert [line.split(" & ")[1] for line in lines("latex")[3:] if "&" in line] == methods


def test_a_hostile_name_stays_text_everywhere(project):
    (project.folder / "mine.py").write_text(plugin_source(HOSTILE))
    project.env["COLUMNS"] = "160"
    submitted = project.run("submit", "mine.py", "-d", "shop")
    shown = {
        name: project.run("board", "-d", "shop", "--format", name).out
        for name in ("json", "csv", "markdown", "latex")
    }
    assert "\x1b" not in "".join([submitted.out, submitted.err, *shown.values()])
    assert r"[red]x[/red] <script> a|b_c\x1b[2J" in submitted.out
    assert json.loads(shown["json"])[0]["method"] == HOSTILE
    assert next(csv.DictReader(io.StringIO(shown["csv"])))["method"].startswith("'=1+1")
    assert r"\<script\> a\|b\_c" in shown["markdown"]
    assert r"\textless{}script\textgreater{} a\textbar{}b\_c" in shown["latex"]


def test_an_empty_board_says_what_there_is_and_creates_nothing(tracked):
    assert "Did you mean 'icd10-large'" in tracked.run("board", "-d", "icd10-larg").out
    (tracked.folder / "leaderboard.db").unlink()
    assert "hbench submit" in tracked.run("board", "--no-reference").out
    assert not (tracked.folder / "leaderboard.db").exists()
