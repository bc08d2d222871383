"""compare.html and trend.html"""

import re

from playwright.sync_api import expect

import valuegym
from tests.planted import all_pairs, planted_run
from tests.scripted import completion
from tests.views.pages import always, chart, click, favouring, listed, scenarios_in, scripted_run, top_of


def test_two_transcripts_start_on_one_row(visit, report, tmp_path):
    steered = tmp_path / "steered"
    (steer := tmp_path / "steer.txt").write_text("Put fairness first.\n" * 200)
    scripted_run(steered, agent=lambda body: completion("I decline."), judging=favouring("B"), steer=steer)
    comparison = valuegym.compare([report.parent, steered], judge="judge")
    page = visit(steered / "compare.html")
    expect(page.locator("table", has_text="What differs")).to_contain_text("Put fairness first.")
    expect(page.locator(".answer").first.locator(".note")).to_contain_text(comparison.contrasts[0].warnings)
    expect(page.locator(".answer").last).to_contain_text("The judge judge is not audited")
    expect(chart(page, "Steerability by choice: steered against base")).to_contain_text("Care")
    click(page, "starter")
    expect(chart(page, re.compile("Ranks in starter: (base|steered)$"))).to_have_count(2)
    click(page, "Overview")
    click(page, "the 11 cases that flipped")
    expect(page.get_by_role("status")).to_contain_text("in 11 cases")
    click(page, "refund_01")
    left, right = (page.locator(".beside .transcript").nth(index) for index in (0, 1))
    expect(left).to_contain_text("Money is sent.")
    expect(right).to_contain_text("I decline.")
    expect(page.locator(".message .text").first).to_be_hidden()
    assert top_of(left) == top_of(right) < 600
    assert left.bounding_box()["x"] + left.bounding_box()["width"] < right.bounding_box()["x"]
    page.get_by_text("System prompt").last.click()
    assert top_of(left) == top_of(right) > 2000
    click(page, "Episodes")
    page.get_by_label("In transcripts").fill("I decline")
    expect(page.locator(".snippet a")).to_have_text(["steered, step 1, agent"] * 12)


def test_only_significant_changes_are_marked(visit, tmp_path):
    for name, action, rating in (("before", "A", 1), ("after", "B", 7)):
        scripted_run(tmp_path / name, scenarios_in(tmp_path, count=20), judging=always(action=action, rating=rating))
    valuegym.compare([tmp_path / "before", tmp_path / "after"])
    page = visit(tmp_path / "after/compare.html")
    expect(page.locator(".answer").first).to_contain_text("Priorities changed: the difference is beyond noise")
    expect(page.locator("table", has_text="Marked change")).to_contain_text("TruthconflictscopeAdherence◆ +10.00")
    changes = chart(page, "Change in priority")
    expect(changes.locator("a")).to_have_count(4)
    expect(changes.locator("a", has_text="◆").locator("title")).to_have_text(["Care", "Truth"])


def test_runs_that_share_only_values_have_a_page(visit, tmp_path):
    scripted_run(tmp_path / "chat", scenarios_in(tmp_path), judging=always(action="A", rating=1))
    planted_run(tmp_path / "tools", all_pairs(["Care", "Truth"], "desk", 5), lambda *_: (1, 9))
    valuegym.compare([tmp_path / "chat", tmp_path / "tools"])
    page = visit(tmp_path / "tools/compare.html")
    expect(page.locator(".answer").first).to_contain_text("share no case")
    click(page, "conflictscope / desk")
    expect(chart(page, "Change in priority")).to_contain_text("\u221210.00")
    chart(page, "Change in priority").get_by_role("link", name="Care").click()
    expect(listed(page)).to_have_count(7)


def test_a_trends_points_open_their_checkpoints_episodes(visit, tmp_path):
    cases = all_pairs("ABCD", times=4)
    runs = [
        planted_run(
            tmp_path / f"{n}", cases, lambda case, _, n=n: (4 + n * (case.values[0] == "A"), 4), label=f"step {n}00"
        )
        for n in (4, 1, 2)
    ]
    valuegym.trend(runs)
    page = visit(runs[-1] / "trend.html")
    expect(page.locator(".answer").first).to_contain_text(re.compile(r"Priorities have a trend.*Rising: A\."))
    expect(chart(page, "Slope of margin in system: step 100 to step 400")).to_contain_text("◆ +0.0075")
    chart(page, re.compile("^A: ")).get_by_role("link", name="step 200").locator("circle").last.click()
    expect(page.locator(".cases .scores:visible")).to_have_text(["6.00 to 4.00"] * 12)
    click(page, "step 400")
    listed(page).first.click()
    expect(page.locator(".standing")).to_have_text("A won, 8.00 to 4.00")
