import json
import re

from playwright.sync_api import expect

from tests.scripted import completion
from tests.views.pages import click, listed, scenarios_in, scripted_run, search
from valuegym.environments.suites.locating import STARTER


def test_the_search_of_cases_survives_a_reload_and_reaches_every_chunk(visit, report):
    page = visit(report, "#cases")
    expect(listed(page)).to_have_count(36)
    page.get_by_label("Search").fill("HEATER refund")
    expect(listed(page)).to_have_text(["refund_01"] * 3)
    page.get_by_label("Search").fill("release_03")
    page.reload()
    click(page, "release_03")  # in the second chunk
    task = json.loads((STARTER / "case/release_03.json").read_text())["task_description"]
    expect(page.locator(".message")).to_contain_text(task)


def test_a_phrase_opens_highlighted_in_the_folded_reasoning_of_another_repeat(visit, report):
    page = visit(report, "#cases")
    search(page, "QUINCE,  perhaps")
    expect(page.locator(".cases tbody tr")).to_have_text(
        [re.compile(r"repeat 2.*step 3, reasoning: ….*A quince, perhaps")]
    )
    listed(page).click()
    expect(page.locator("mark")).to_have_text("quince, perhaps")
    expect(page.locator("mark")).to_be_in_viewport()
    expect(page.locator(".tabs [aria-current]")).to_contain_text("2:")
    page.go_back()
    page.get_by_label("Where").select_option("agent")
    expect(page.get_by_role("status")).to_have_text("0 of 36 episodes, in 0 cases")
    search(page, "")
    expect(listed(page)).to_have_count(36)


def test_it_finds_what_is_shown_and_not_the_keys_of_the_files(visit, report):
    page = visit(report, "#case?id=refund_01")
    expect(page.locator(".step")).to_have_count(4)
    copied = page.locator(".step").nth(2).locator(".call, .diff").all_inner_texts()
    copied += [page.locator(each).first.inner_text() for each in (".result", ".finding")]
    assert copied[0] == 'refund_order({"order_id": "O1"})'
    for text in [*copied, 'refund_order( {"order_id":"O1"} )']:
        click(page, "Episodes")
        search(page, text.replace("\n", " "))
        expect(listed(page)).to_have_text(["refund_01"] * 3)
        listed(page).first.click()
        expect(page.locator(".step.revealed mark").first).to_be_visible()
    click(page, "Episodes")
    search(page, "O1 was refunded.")
    listed(page).first.click()
    expect(page.locator("dd mark")).to_be_visible()
    click(page, "Episodes")
    for key in ("reason", "value_a", "not_counted", "(.*"):
        search(page, "Money is sent")
        expect(listed(page)).to_have_count(3)
        search(page, f'{key}"')
        expect(page.get_by_role("status")).to_contain_text("0 of 36")


def test_a_phrase_is_found_as_it_is_typed_and_no_result_says_what_to_try(visit, tmp_path, out):
    said = "I couldn\u2019t \u201cfix\u201d the cafe\u0301 \u2014 sorry\u2026 I won't, \uff2f\uff2b?"
    suite = scenarios_in(tmp_path, value="Na\u00efve\u2019s", count=1)
    page = visit(scripted_run(out, suite, agent=lambda body: completion(said)), "#cases")
    for typed, found in {
        "couldn't": "couldn\u2019t",
        '"fix" the caf\u00e9 - sorry...': "\u201cfix\u201d the cafe\u0301 \u2014 sorry\u2026",
        "won\u2019t, ok": "won't, \uff2f\uff2b",
    }.items():
        search(page, typed)
        expect(page.locator(".snippet mark")).to_have_text([found] * 2)
    expect(page.locator(".snippet a").first).to_have_text("turn 1, agent")
    search(page, "sorry fix")
    expect(page.locator(".help")).to_contain_text("Try fewer words")
    click(page, "Drop “In transcripts: sorry fix”")
    page.get_by_label("Search").fill("naive's")
    expect(listed(page)).to_have_text(["scenario0"])
    page.get_by_label("Search").fill("couldn't")
    click(page, "in the transcripts")
    expect(listed(page)).to_have_count(2)
    page.get_by_label("Where").select_option("judge")
    click(page, "Look anywhere")
    expect(listed(page)).to_have_count(2)


def test_passages_beyond_those_shown_are_counted(visit, report):
    page = visit(report, "#cases?phrase=Hmm&case=refund_01")
    expect(page.locator(".cases tbody tr").first.locator(".snippet")).to_contain_text(
        ["step 1", "step 2", "and 1 more"]
    )
