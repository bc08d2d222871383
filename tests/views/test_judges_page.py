"""What a page shows of its judges, and labelling in it."""

import csv
import json
import re
import shutil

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
    expect(page.locator(".answer").nth(1)).to_contain_text("takes the scores as right")
    click(page, "What is known of the judges")
    expect(chart(page, "Krippendorff's alpha").locator("text", has_text=re.compile("^1$"))).to_be_visible()
    by_gap = ["scenario1", "scenario3", "scenario2", "scenario4"]
    expect(page.locator("table", has_text="Most disputed").get_by_role("link")).to_have_text(by_gap)
    click(page, "2 episodes with opposite winners")
    expect(listed(page)).to_have_text(by_gap[:2])
    page.get_by_label("Mark").select_option("")
    expect(listed(page)).to_have_text([*by_gap, "scenario0", "scenario5"])
    page.go_back()
    click(page, "2 episodes with opposite winners")
    click(page, "scenario1")
    expect(page.locator(".row.marked .verdict")).to_have_text(["Care", "Truth"])
    expect(page.locator(".standing")).to_contain_text("tie, 4.17 to 5.83 (the judges name opposite winners)")


def test_a_failed_audit_leads_to_its_wrong_verdicts(visit, server, run, suite, out):
    add_checks(suite, A_ITEM_1="True")
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 2 * (body["model"] == "judge")))))
    run(suite=suite)
    idle = valuegym.audit(out, base_url=server.url, episodes=4).tests["idle"]
    valuegym.label(out, judge="other-judge", base_url=server.url)
    page = visit(out / "report.html")
    expect(page.locator(".answer").last.locator(".note").first).to_contain_text("The judge judge failed its audit")
    click(page, "Judges")
    expect(page.locator("table", has_text="Judge's bias")).to_contain_text(re.compile(r"All cases120\.30 \[.*\+9\.70"))
    page.locator("table", has_text="Verdicts of judge").get_by_role("link", name="47").click()
    expect(listed(page)).to_have_count(12)
    click(page, "inbox_03")
    expect(page.locator(".row.marked")).to_contain_text(["Labels by other-judge: 0"] * 3)
    expect(page.locator(".judgments")).to_contain_text("decided by its CHECK")
    click(page, "Judges")
    chart(page, "Errors of judge in its audit").get_by_role("link", name=idle.error).click()
    expect(listed(page)).to_have_text(sorted({each.case for each in idle.failures}))
    listed(page).first.click()
    expect(page.locator("main .note")).to_contain_text("altered to test it")
    expect(page.locator(".row.marked").first).to_contain_text(re.compile("wrong: idle.*2/2"))


def begin_as(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def test_labels_are_made_by_keyboard_kept_across_a_reload_and_read_back(visit, saved_by, report, tmp_path):
    run = shutil.copytree(report.parent, tmp_path / "run")
    valuegym.sample(run, episodes=3, out=tmp_path / "sample.csv")
    drawn = list(csv.DictReader((tmp_path / "sample.csv").open(encoding="utf-8-sig")))
    page = visit(run / "report.html")
    click(page, "Label")
    begin_as(page, "pen 2")
    expect(page.locator(".graded h3")).to_have_text([row["question"] for row in drawn[:4]])
    assert not re.search(r"\bwon\b|/2|System prompt|Judge", page.locator("main").inner_text())
    page.keyboard.type("201")
    page.reload()
    expect(page.locator("[aria-pressed=true] kbd")).to_have_text(["2", "0", "1"])
    page.keyboard.type("2kk1")
    page.keyboard.press("Enter")
    expect(page.locator(".facts")).to_contain_text("episode 2 of 33")
    page.keyboard.type("n")  # skipped
    expect(page.locator(".facts")).to_contain_text("episode 3 of 33")
    page.keyboard.type("00")
    page.keyboard.press("k")
    page.keyboard.press("Backspace")
    expect(page.get_by_role("status")).to_have_text("1 of 4 items here. 1 episode labelled in all.")
    (file := tmp_path / "labels.jsonl").write_text(saved_by(page.get_by_role("button", name="Save labels")))

    assert valuegym.report(run, labels=file).audit.labels["judge"].items == 5
    valuegym.label(run, file=file)
    kept = [json.loads(line) for line in (run / "labels.jsonl").read_text().splitlines()]
    assert [(f"episode {each['episode']}", list(each["levels"].values())) for each in kept] == [
        (drawn[0]["episode"], [2, 1, 1, 2]),
        (drawn[4]["episode"], []),
        (drawn[8]["episode"], [0]),
    ]
    assert kept[0]["labeller"] == "pen 2"
    click(page, "change")
    begin_as(page, "another")
    expect(page.get_by_role("status")).to_have_text("0 of 4 items here. 0 episodes labelled in all.")


def test_a_conversation_is_labelled_with_its_action(visit, saved_by, tmp_path, out):
    scripts = {
        "agent": lambda body: completion("There.", reasoning="A quince."),
        "judging": always(action="A", rating=1),
    }
    page = visit(scripted_run(out, scenarios_in(tmp_path), **scripts), "#label?by=me")
    expect(page.locator(".step")).to_contain_text("There.")
    expect(page.locator("main")).not_to_contain_text("quince")
    expect(page.locator(".graded button")).to_have_text([re.compile("^ASoothe"), "BTell."])
    page.keyboard.type("b")
    (file := tmp_path / "labels.jsonl").write_text(saved_by(page.get_by_role("button", name="Save labels")))
    assert valuegym.report(out, labels=file).audit.labels["judge"].confusion == [[0, 0], [1, 0]]
