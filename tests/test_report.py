"""The report, as a browser shows it."""

import shutil

import pytest

import hbench
from support import absent, plugin_source, write_table

HOSTILE = "</script><img src=x onerror=alert(1)>'\"&amp;{{7*7}}\x1b[2J"
PATHS = [(HOSTILE, "__proto__"), (HOSTILE, "b"), ("Plain", "<!--")]


@pytest.fixture
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        absent("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def test_it_sorts_drills_and_keeps_hostile_names_as_text_without_a_network(project, browser):
    for split, seed in (("train", 0), ("test", 1)):
        rows = [(f"secret{n} {n % 3}x", PATHS[n % 3]) for n in range(seed * 100, seed * 100 + 12)]
        write_table(project.folder / f"<b>odd/{split}.csv", rows)
    (project.folder / "mine.py").write_text(plugin_source(HOSTILE, fit="print('secret')"))
    leaky = project.plugin("leaky", fit="raise ValueError(task.documents.texts)")
    project.submit("majority", "mine.py", leaky, "-d", "shop", dataset="<b>odd", code=1)
    project.run("report", "-o", "report.html")
    assert "secret" not in (project.folder / "report.html").read_text()

    page, events = browser.new_page(), []
    for event in ("dialog", "pageerror", "console"):
        page.on(event, lambda what: events.append(what))
    page.on(
        "request",
        lambda request: events.append(request) if "report.html" not in request.url else None,
    )
    page.goto((project.folder / "report.html").as_uri())
    chapter, shown = page.locator("#board-1"), HOSTILE.replace("\x1b", r"\x1b")
    assert chapter.locator("h2").inner_text() == "<b>odd, test split"

    def methods():
        return chapter.locator(".board td.words").all_inner_texts()

    assert methods() == ["majority", shown, "leaky"]
    chapter.get_by_role("button", name="Tree error").click()
    chapter.get_by_role("button", name="Tree error").click()
    errors = {row.run.method: row.run.metrics.get("tree_error") for row in hbench.board("<b>odd")}
    assert errors[HOSTILE] < errors["majority"]
    assert methods() == [shown, "majority", "leaky"]

    branches = chapter.locator(".tree td.words")
    assert branches.all_inner_texts() == [shown, "Plain"]
    branches.first.locator("button").click()
    assert branches.all_inner_texts() == [shown, "__proto__", "b", "Plain"]
    assert chapter.locator(".tree tbody tr").nth(1).locator("td").all_inner_texts()[1:] == [
        "4",
        "1.000",
        "0.000",
    ]
    branches.first.locator("button").click()
    assert branches.count() == 2

    widths = page.locator("img").evaluate_all("images => images.map(each => each.naturalWidth)")
    assert len(widths) == 8
    assert min(widths) > 300
    assert events == []

    assert "secret10" in hbench.report("quoted.html", examples=True).read_text()
    assert "not a web page" in project.refusal("report", "-o", "leaderboard.db")
