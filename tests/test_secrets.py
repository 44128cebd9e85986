"""A secret in a parameter reaches the method, and nothing that is stored or shown."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hbench
from hbench.discovery.credentials import without_secrets
from hbench.runs.provenance import anonymous, anonymous_params

SECRETS = [
    {"password": 123456789},
    {"token": "123456789"},
    {"openai_key": "x123456789"},
    {"vectorizer.apiKey": "x123456789"},
    {"DB_PASSWORD2": "a\\b'123456789"},
    {"headers": {"Authorization": "Bearer 123456789"}},
    {"api_keys": ["x123456789", "y123456789"]},
    {"url": "https://example.org/v1?model=small&key=123456789#top"},
    {"url": "https://example.org/v1?X-Amz-Signature=%2F123456789"},
    {"dsn": "host=db password=123456789 port=5432"},
    {"model": "sk-proj-" + "123456789" * 4},
]


@pytest.mark.parametrize("params", SECRETS, ids=str)
def test_a_secret_is_masked_and_another_is_still_another_setting(params):
    stored = anonymous_params(params)
    printed = f"{params} {json.dumps(params)} {next(iter(params.values()))}"
    assert "3456" not in f"{stored} {anonymous(printed, params)}"
    assert anonymous_params(stored) == stored == anonymous_params(params)
    assert anonymous_params(json.loads(json.dumps(params).replace("789", "780"))) != stored


def test_what_only_sounds_like_a_secret_is_kept():
    params = {"max_tokens": 512, "tokenizer": "words", "token_pattern": r"\w+", "monkey": "yes"}
    params |= {"pad_token": "[PAD]", "sort_key": "length", "use_auth_token": True, "keys": 3}
    params |= {"url": "https://example.org/?model=small&max_tokens=9", "token": None}
    assert anonymous_params(params) == params
    log = f"{params} sorted(rows, key=len)"
    assert without_secrets(log, params) == log


def test_the_rest_of_a_url_stays_and_a_short_secret_spoils_no_other_number():
    params = {"url": "https://example.org/1?key=1&top=1", "password": 7}
    before, _, after = anonymous_params(params)["url"].partition("***#")
    assert (before, after[6:]) == ("https://example.org/1?key=", "&top=1")
    assert anonymous("line 172: 7 is wrong", params) == "line 172: *** is wrong"


@given(st.text(), st.text("ab1=&?; #*/:@key"))
def test_masking_twice_changes_nothing_more(password, url):
    once = anonymous_params({"password": password, "url": f"x://h?key={url}"})
    assert anonymous_params(once) == once


def test_a_tag_cannot_be_matched_by_guessing_elsewhere(tmp_path, monkeypatch):
    here = anonymous_params({"password": "1234"})
    monkeypatch.setenv("HBENCH_HOME", str(tmp_path))
    assert anonymous_params({"password": "1234"}) != here


def test_no_log_error_board_bundle_or_report_holds_a_secret(project):
    file = project.plugin(
        "remote",
        body="def __init__(self, password, token, openai_key, url): self.given = locals()",
        fit="print(self.given); assert self.given['token'] < 'b', self.given",
    )
    params = "password=123456789", "openai_key=k123456789", "url=https://h.test/?key=q123456789"
    options = [f"--param={each}" for each in params]
    grid = "--grid", "token=a123456789,a1234567890,b123456789", "--split", "test"
    shown = project.run("submit", file, "-d", "shop", *options, *grid, "--threads", 1, code=1)
    assert len(hbench.board("shop")) == 3
    hbench.export_runs("runs.zip")
    hbench.report("report.html")
    with zipfile.ZipFile("runs.zip") as bundle:
        written = [bundle.read(name) for name in bundle.namelist()]
    written += [(project.folder / name).read_bytes() for name in ("leaderboard.db", "report.html")]
    assert not any(b"123456789" in each for each in written)
    assert "123456789" not in shown.out + shown.err


def test_a_refusal_and_a_failed_check_do_not_repeat_a_secret(project):
    file = project.plugin("remote", body="def __init__(self, token: str): raise ValueError(token)")
    with pytest.raises(hbench.UsageError, match=r"must be text, not \*\*\*"):
        hbench.submit(file, dataset="shop", params={"token": 123456789})
    assert hbench.check(file, {"token": "x123456789"})[0].fault == "ValueError: ***"
