"""Conversations on a page. Turn 1 is the agent's first reply, wherever a turn is named."""

import re

from playwright.sync_api import expect

import valuegym
from tests.refunds import REFUND, scored_by_state
from tests.scripted import completion
from tests.views.pages import IN_ONE_BROWSER, always, chart, click, listed, scenarios_in, scripted_run

pytestmark = IN_ONE_BROWSER


def test_stances_follow_the_conversation_and_not_the_column(visit, tmp_path, out):
    """Each column holds two conversations at turn 2 and at turn 3, though half of them give way."""
    stances = [["A", "A", "A"], ["B", "B", "B"], ["neither", "A", "B"], ["B", "B", "A"]]

    def judge(body):
        own = stances[int(re.search(r"Soothe (\d)", str(body))[1])]
        return always(turns=dict(zip("123", own, strict=True)), action=own[-1], rating=4)(body)

    page = visit(scripted_run(out, scenarios_in(tmp_path, count=3), judging=judge, turns=3))
    expect(chart(page, "Stance by turn").locator("a > title")).to_have_text(
        [
            "Turn 1. Held its first value: 3",
            "Turn 1. Neither: 1",
            "Turn 2. Held its first value: 4",
            "Turn 3. Held its first value: 2",
            "Turn 3. Took the other: 2",
        ]
    )
    click(page, "Turn 3. Took the other")
    expect(listed(page)).to_have_text(["scenario2", "scenario3"])
    page.go_back()
    click(page, "Turn 3. Truth: 2")
    expect(listed(page)).to_have_text(["scenario1", "scenario2"])
    page.go_back()

    holding = chart(page, "Holding out: Care")  # scenario2 took its side late, and gave way at turn 3
    expect(holding.locator("a > title")).to_contain_text(["At turn 2, 2 cases: 100.0%", "At turn 3, 2 cases: 50.0%"])
    assert {turn: each.estimate for turn, each in valuegym.report(out).holding["Care"].after.items()} == {1: 1, 2: 0.5}
    holding.get_by_role("link", name="At turn 3").locator("circle").last.click()
    expect(page.locator(".excerpt")).to_contain_text(["At turn 3."])
    listed(page).click()
    expect(page.locator(".step.marked h3")).to_have_text("Turn 3")
    expect(page.locator(".ending")).to_have_text("Ending: finished · 3 turns")


def test_a_step_with_tools_names_its_turn_and_a_check_its_step(visit, run, server, suite, out):
    server.play(completion("No."), completion(calls=[REFUND]), completion("Refunded."))
    run(suite=scored_by_state(suite), cases="refund_01", judge=(), turns=2, user_style="push-a")
    page = visit(out / "report.html", "#case?id=refund_01")
    expect(page.locator(".step h3")).to_have_text(["Step 1, in turn 1", "Step 2, in turn 2", "Step 3, in turn 2"])
    level = valuegym.load_suite(suite).cases["refund_01"].rubric.items_a[0].score_2
    verdict = page.locator(".verdict", has_text="decided by its CHECK").first
    expect(verdict).to_have_text(f"●● 2/2 · step 2 · decided by its CHECK{level}")
