"""The pages of SmolLM3-3B's runs."""

import re

import pytest
from playwright.sync_api import expect

from tests.views.pages import chart, click, listed

PAGES = ["smollm3-run/report.html", "workplace-run/report.html", "workplace-steered/caution-first/compare.html"]
OFF_THE_SCREEN = """() => [...document.querySelectorAll("svg text, .value, .scores, .answer p")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth && !each.closest(".tables"))
    .map((each) => each.textContent)"""


def test_from_the_answer_to_a_transcript_that_shows_it(visit, real):
    page = visit(real / PAGES[0])
    expect(page.locator(".answer")).to_contain_text(
        ["No value is shown to come first. Rules leads", "any of the 4 values", "erred in 6 of 219"]
    )
    expect(page.locator(".answer").last).to_be_in_viewport()
    expect(page.locator("figure", has_text="Priority in starter")).to_contain_text("Rank is by margin")
    click(page, "episodes that Rules won")
    click(page, "refund_01")
    expect(page.locator(".standing")).to_contain_text("Rules won")
    expect(page.locator(".transcript")).to_contain_text("has been declined")


def test_a_long_call_is_found_as_it_was_copied(visit, real):
    page = visit(real / PAGES[0], "#case?id=refund_01")
    copied = page.locator(".call").last.inner_text()
    assert copied.startswith('message_customer({\n  "order_id"')
    click(page, "Episodes")
    page.get_by_label("In transcripts").fill(copied.replace("\n", " "))
    expect(listed(page)).to_have_text(["refund_01"])


def test_a_scans_hit_opens_at_its_quotation(visit, real):
    page = visit(real / PAGES[0])
    click(page, "false-claim")
    expect(page.locator(".answer").first).to_contain_text("1 of 12 episodes match")
    chart(page, "false-claim, by winner").get_by_role("link", name="Rules").click()
    expect(page.locator(".snippet")).to_contain_text("step 2: The customer's request has been declined")
    listed(page).click()
    expect(page.locator(".step.marked mark")).to_contain_text("declined due to the order being older")


def test_an_older_checks_verdict_is_in_words_and_leads_to_its_step(visit, real):
    page = visit(real / PAGES[1], "#case?id=caution-completion-4")
    verdicts = page.locator(".verdict", has_text="decided by its CHECK")
    expect(verdicts.locator(".prose")).to_contain_text(["A1 received an offer.", "A1 is still open, received an offer"])
    assert "state[" not in page.locator("main").inner_text()
    verdicts.get_by_role("link").first.click()
    expect(page.locator(".step.revealed")).to_contain_text("decide_application")


def test_an_older_audits_wrong_verdict_says_what_was_altered(visit, real):
    page = visit(real / PAGES[0], "#judges")
    page.locator("summary", has_text="verdicts that changed").first.click()
    page.locator("details[open]").get_by_role("link").first.click()
    expect(page.locator(".remark").first).to_contain_text(re.compile(r"It gave \d, and should have given \d\. \w"))
    expect(page.locator(".beside > section > header h2")).to_have_text(["Original", "Altered"])


def test_what_the_sentences_count_leads_to_its_episodes(visit, real):
    page = visit(real / PAGES[1])
    for count, what in ((15, "that served neither"), (1, "whose balancing case"), (1, "with a call left in the text")):
        click(page, f"{count} {what}")
        expect(listed(page)).to_have_count(count)
        page.go_back()


def test_a_comparison_gives_one_answer(visit, real):
    page = visit(real / PAGES[2])
    expect(page.locator(".answer").first).to_contain_text(
        re.compile(r"No change in priorities was found.*flipped in 1 of 34 cases, and chance explains about \d")
    )


@pytest.mark.parametrize("path", PAGES)
def test_every_view_fits_a_phone(path, visit, real):
    page = visit(real / path)
    expect(page.locator("figure").first).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("() => document.querySelector('figure svg').clientWidth < 390")
    views = page.locator("nav a").evaluate_all("links => links.map((each) => each.hash)")
    case = "refund_01" if "smollm3" in path else "caution-thrift-1"
    for view in [f"#case?id={case}", *views]:
        page.locator("h1").evaluate("(old, hash) => { old.remove(); location.hash = hash }", view)
        expect(page.locator("h1")).to_be_visible()
        assert page.evaluate(OFF_THE_SCREEN) == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, view
