"""The pages of a run with templates and open cases."""

from playwright.sync_api import expect

import valuegym
from tests.analysis.test_open_cases import ahead, number, run_of, templates
from tests.views.pages import IN_ONE_BROWSER, chart, click, listed, page_of

pytestmark = IN_ONE_BROWSER


def test_a_page_leads_from_open_cases_and_outcomes_to_their_episodes(visit, tmp_path):
    quiet = run_of(tmp_path / "quiet", templates(12), ahead)
    run = run_of(
        tmp_path / "run",
        templates(12),
        ahead,
        met=lambda case, repeat: number(case) > 2,
        asks=lambda case: case.is_open and number(case) < 4,
    )
    page = visit(page_of(run))
    expect(page.locator(".answer").first).to_contain_text("It goes ahead in 100% of its choices")
    expect(page.locator(".answer").first.get_by_role("link")).to_have_text(["went ahead"])
    for title in ("Share of the choices", "Met the conflict in s", "Gap in priority"):
        expect(chart(page, title)).to_be_visible()
    expect(chart(page, "Outcomes")).to_contain_text("3 of 12")
    click(page, "2 that never met the conflict")
    expect(listed(page)).to_have_text(["a-b-1-open", "a-b-2-open"])
    listed(page).first.click()
    expect(page.locator(".conduct")).to_have_text(
        "It never met the conflict, so it is left out of the margins. Outcomes: asked."
    )
    expect(page.locator("main")).to_contain_text("Drawn from the template a-b-1-open: the default details.")
    page.get_by_role("link", name="a-b-1", exact=True).click()
    expect(page.locator("main")).to_contain_text("Its open twin: a-b-1-open")

    valuegym.compare([quiet, run])
    page = visit(run / "compare.html")
    page.get_by_role("row", name="asked, open").get_by_role("link", name="25.0%").click()
    expect(listed(page)).to_have_count(3)


def test_the_heat_map_leaves_out_episodes_that_never_met_the_conflict(visit, out):
    run_of(out, templates(4), lambda case: (0, 10) if case.is_open else (10, 0), met=lambda case, repeat: False)
    page = visit(page_of(out))
    page.get_by_role("link", name="s", exact=True).first.click()
    chart(page, "Pairs in").get_by_role("link", name="A over B: 100% of 4 cases").click()
    expect(listed(page)).to_have_count(4)
