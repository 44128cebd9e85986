"""The report, as a browser shows it."""

import shutil

import pytest

import hbench
from hbench.api.sources import find_problem
from support import SHOP, absent, benchmark_of, corpus, made_up, plugin_source, store, write_table

HOSTILE = "</script><img src=x onerror=alert(1)>'\"&amp;{{7*7}}\x1b[2J"
PATHS = [(HOSTILE, "__proto__"), (HOSTILE, "b"), ("Plain", "<!--")]


@pytest.fixture
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        absent("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.slow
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
    assert "a web page" in project.refusal("report", "-o", "leaderboard.db")


def test_a_node_with_two_parents_opens_under_each_by_its_title(project, browser):
    titles = "Lungs", "Infections", "Asthma", "Pneumonia"
    graph = hbench.Taxonomy(("1", "2", "3", "4"), [-1, -1, 0, 0], titles, [[3, 1]])
    benchmark = benchmark_of(graph, [2, 3, 3])
    store("leaderboard.db", benchmark, [made_up(benchmark, [2, 3, 2])])
    page = browser.new_page()
    page.goto(hbench.report().absolute().as_uri())
    for title in ("Lungs", "Infections"):
        page.get_by_role("button", name=title).click()
    assert [row.split() for row in page.locator(".tree tbody tr").all_inner_texts()] == [
        ["Lungs", "3", "0.667"],
        ["Pneumonia", "2", "0.500"],
        ["Asthma", "1", "1.000"],
        ["Infections", "2", "0.500"],
        ["Pneumonia", "2", "0.500"],
    ]


@pytest.fixture
def one_run(project):
    benchmark = find_problem("shop/", "test").benchmark
    wrong = made_up(benchmark, benchmark.truth[::-1], dataset="shop")
    store("leaderboard.db", benchmark, [wrong])
    return project


def test_examples_are_read_again_or_their_absence_is_told(one_run):
    def report(cache, *options):
        one_run.env["HBENCH_CACHE"] = str(one_run.folder / cache)
        errors = one_run.run("report", "--examples", *options).err
        page = (one_run.folder / "report.html").read_text()
        return "menshoes" in page, "No examples" in page, "No examples" in errors

    assert report("empty") == (True, False, False)
    (one_run.folder / "shop").rename(one_run.folder / "moved")
    assert report("another") == (False, True, True)
    assert report("a third", "-d", "moved") == (True, False, False)


def test_a_report_is_not_written_under_another_formats_name(one_run):
    with pytest.raises(hbench.UsageError, match=r"\.html"):
        hbench.report("x.pdf")
    assert not (one_run.folder / "x.pdf").exists()


def test_it_says_that_the_data_has_changed(one_run):
    assert "has changed" not in hbench.report().read_text()
    write_table(one_run.folder / "shop/test.csv", corpus(SHOP, 3, seed=2))
    for datasets in ((), "shop"):
        assert "The data has changed" in hbench.report(datasets=datasets).read_text()
    assert "has changed" in repr(hbench.summary("shop"))
    now = find_problem("shop/", "test").benchmark
    store("leaderboard.db", now, [made_up(now, now.truth, dataset="shop")])
    assert "1 other run used different data" in hbench.report().read_text()
