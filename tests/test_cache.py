import json

import pytest

from support import SHOP, corpus, until, write_table


@pytest.fixture
def cached(project):
    """Prepares a data set of each name, and gives the cache's entries."""
    project.env["HBENCH_CACHE"] = str(project.folder / "cache")

    def prepare(*names):
        for name in names:
            write_table(project.folder / f"{name}.csv", corpus(SHOP, 10, seed=ord(name)))
            project.run("board", "-d", f"{name}.csv")
        return set((project.folder / "cache/problems").iterdir())

    return prepare


def test_past_its_limit_the_cache_drops_what_was_used_longest_ago(project, cached):
    first = cached("a")
    second = cached("b") - first
    [problems, *_] = json.loads(project.run("cache", "show", "--json").out)
    assert problems["entries"] == 2
    project.env["HBENCH_CACHE_MB"] = str(1.25 * problems["size_bytes"] / 2**20)
    kept = cached("a", "c")
    assert (len(kept), first <= kept, second <= kept) == (2, True, False)


def test_clearing_spares_a_running_command_and_other_files(project, cached):
    idle = cached("a")
    (notes := project.folder / "cache/notes.txt").write_text("mine")
    started, go = project.folder / "started", project.folder / "go"
    wait = f"open({str(started)!r}, 'w')\nwhile not os.path.exists({str(go)!r}): time.sleep(0.02)"
    running = project.start("submit", project.plugin("slow", fit=wait), "-d", "shop", "--json")
    until(started.exists)
    assert "Freed" in project.run("cache", "clear", "problems").out
    go.touch()
    assert json.loads(running.communicate(timeout=60)[0])[0]["status"] == "ok"
    assert not idle & cached()
    project.run("cache", "clear")
    assert not cached()
    assert notes.read_text() == "mine"
    assert "no part 'notes.txt'" in project.refusal("cache", "clear", "notes.txt")
