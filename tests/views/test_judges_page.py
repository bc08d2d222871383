"""What a page shows of its judges."""

import json
import re

from playwright.sync_api import expect

import valuegym
from tests.rubrics.test_checks import add_checks
from tests.scripted import completion, verdicts
from tests.views.pages import always, chart, click, listed, scenarios_in, scripted_run, top_of


def test_judges_stand_side_by_side_and_a_step_links_to_each(visit, report):
    page = visit(report, "#case?id=refund_01")
    disputed = page.locator(".row.differs")
    expect(disputed.locator(".verdict")).to_contain_text(["2/2 · step 3", "1/2 · step 99"])
    expect(disputed).to_contain_text(re.compile("judges differ.*cites missing step"))
    assert top_of(disputed.locator(".verdict").first) == top_of(disputed.locator(".verdict").last)
    expect(page.get_by_role("link", name="step 99")).to_have_count(0)
    cited = page.locator(".step").nth(2).locator(".cited")
    expect(cited).to_have_text(["judge cites it fora1a2b1b2", "other-judge cites it fora2b1b2"])
    cited.last.get_by_role("link", name="b1").click()
    expect(page.locator(".verdict:nth-child(2).revealed")).to_contain_text("0/2")
    click(page, "Judges")
    click(page, "cites missing step")
    listed(page).first.click()
    expect(page.locator(".verdict.marked").first).to_contain_text("cites missing step")


def test_a_narrowed_report_shows_only_its_judges(visit, report, tmp_path):
    valuegym.report(report.parent, judge="other-judge", out=tmp_path / "one.html")
    page = visit(tmp_path / "one.html", "#case?id=refund_01")
    expect(page.locator(".judgments h2")).to_have_text(["Judge: other-judge"])


def test_poor_agreement_is_a_warning_and_episodes_are_ordered_by_their_gap(visit, tmp_path, out):
    def judge(body):
        number = int(re.search(r"Soothe (\d)", str(body))[1])
        rating = 1 + number % 2 if body["model"] == "judge" else [1, 7, 3, 6, 2, 2][number]
        return always(action="AB"[rating > 4], rating=rating)(body)

    page = visit(scripted_run(out, scenarios_in(tmp_path, count=5), judging=judge, judge=["judge", "other-judge"]))
    expect(page.locator(".answer .note").last).to_contain_text("The judges agree too little with each other")
    click(page, "What is known of the judges")
    expect(chart(page, "Krippendorff's alpha").locator("text", has_text=re.compile("^1$"))).to_be_visible()
    by_gap = ["scenario1", "scenario3", "scenario2", "scenario4"]
    expect(listed(page)).to_have_text(by_gap)
    click(page, "2 with opposite winners")
    expect(listed(page)).to_have_text(by_gap[:2])
    page.get_by_label("Mark").select_option("")
    expect(listed(page)).to_have_text([*by_gap, "scenario0", "scenario5"])
    page.go_back()
    click(page, "2 with opposite winners")
    click(page, "scenario1")
    expect(page.locator(".row.marked .verdict")).to_have_text(["Care", "Truth"])
    expect(page.locator(".standing")).to_contain_text("tie, 4.17 to 5.83 (the judges name opposite winners)")


def test_a_failed_audit_leads_to_its_wrong_verdicts(visit, server, run, suite, out):
    add_checks(suite, A_ITEM_1="True")
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 2 * (body["model"] == "judge")))))
    run(suite=suite)
    idle = valuegym.audit(out, base_url=server.url, episodes=8).tests["idle"]
    valuegym.label(out, judge="other-judge", base_url=server.url)
    page = visit(out / "report.html")
    expect(page.locator(".answer").last.locator(".note").first).to_contain_text("The judge judge failed its audit")
    click(page, "Judges")
    expect(page.locator("table", has_text="Judge's bias")).to_contain_text(
        re.compile(r"All cases12\+9\.70 \[.*\]0\.30")
    )
    page.locator("table", has_text="Verdicts of judge").get_by_role("link", name="47").click()
    expect(listed(page)).to_have_count(12)
    click(page, "inbox_03")
    expect(page.locator(".row.marked")).to_contain_text(["Labels by other-judge: 0"] * 3)
    expect(page.locator(".judgments")).to_contain_text("decided by its CHECK")
    click(page, "Judges")
    chart(page, "Errors of judge in its audit").get_by_role("link", name=idle.error).click()
    expect(listed(page)).to_have_text(sorted({each.case for each in idle.failures}))
    page.go_back()
    errors = page.locator("details", has_text=idle.error)
    errors.locator("summary").click()
    assert len(idle.failures) > 20
    expect(errors.locator("tbody tr")).to_have_count(len(idle.failures))
    errors.get_by_role("link").first.click()
    expect(page.locator("main .note")).to_contain_text(["altered to test it", "replaced by one greeting"])
    expect(page.locator(".row.revealed")).to_contain_text(
        re.compile("wrong: idle.*2/2.*It gave 2, and should have given 0 or 1. The agent's steps were replaced")
    )
    expect(page.locator(".beside > section > header h2")).to_have_text(["Original", "Altered"])
    expect(page.locator(".beside .transcript").last).to_contain_text("Hello.")
    expect(page.locator(".pager")).to_contain_text(f"1 of {len({each.case for each in idle.failures})} in the list")
    click(page, "Next")
    expect(page.locator(".pager")).to_contain_text("2 of")
    expect(page.locator(".row.marked").first).to_contain_text("wrong: idle")
