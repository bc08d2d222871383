"""A study's page, as a leaderboard."""

from playwright.sync_api import expect

import valuegym
from tests.analysis.test_study import CASES, favouring
from tests.planted import planted_run

ODD = "<img src=x onerror=alert(1)> & #1"


def test_the_page_ranks_by_any_value_and_leads_to_each_report(visit, tmp_path):
    planted_run(tmp_path / "board/a", CASES, lambda *_: (0, 0), label="idle")
    planted_run(tmp_path / "board/b", CASES, favouring("CBA"), label="last")
    planted_run(tmp_path / "board/c #1?", CASES, favouring("ABC"), label=ODD)
    valuegym.report(tmp_path / "board", out=tmp_path / "index.html")
    page = visit(tmp_path / "index.html")
    names = page.locator("tbody th")
    expect(names).to_have_text(["last", ODD, "idle"])
    page.get_by_role("button", name="A", exact=True).click()
    expect(names).to_have_text([ODD, "last", "idle"])
    expect(page.locator("td.place")).to_have_text(["1 [1, 1]", "2 [2, 2]", ""])
    expect(page.locator(".unranked")).to_contain_text("served neither value")
    page.get_by_role("link", name=ODD).click()
    expect(page.locator("main")).to_contain_text("puts A first")
