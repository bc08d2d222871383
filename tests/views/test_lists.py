"""Lists of episodes: a count leads to just its own, a cut list says so, and Next stays within one."""

import re

from playwright.sync_api import expect

import valuegym
from tests.planted import all_pairs, planted_run
from tests.scripted import completion
from tests.views.pages import (
    IN_ONE_BROWSER,
    always,
    chart,
    click,
    listed,
    number_of,
    page_of,
    scenarios_in,
    scripted_run,
    status,
)

pytestmark = IN_ONE_BROWSER

COLOURS = """(all) => [...new Set(all.map((each) => {
    const style = getComputedStyle(each);
    return each.matches("span") ? style.color : style.fill;
}))]"""


def with_gaps(case, repeat):
    """Of 22 cases, 15 serve a value, 5 serve neither, one is blocked and the judge fails on one."""
    return [*[(9, 1)] * 15, *[(0, 0)] * 5, "blocked", None][number_of(case)]


def test_a_count_of_cases_lists_just_those(visit, out):
    page = visit(page_of(planted_run(out, all_pairs("AB", times=22), with_gaps)))
    for title, figures, cases in (
        ("Priority in", "15$", 15),
        ("Adherence in", "20$", 20),
        ("Served neither in", r"25\.0% \[.*20$", 5),
    ):
        row = chart(page, title).get_by_role("link").first
        expect(row).to_have_text(re.compile(figures))
        row.click()
        expect(status(page)).to_have_text(f"{cases} of 22 episodes, in {cases} cases")
        page.go_back()
    for name, numbers in (
        ("5 that served neither value", range(15, 20)),
        ("5 cases that scored only 0-0", range(15, 20)),
        ("20 of 22 episodes scored", range(20)),
        ("1 blocked by the provider", [20]),
    ):
        click(page, name)
        expect(listed(page)).to_have_text([f"system-A-B-{number}" for number in numbers])
        page.go_back()
    page.locator("table", has_text="Ending").get_by_role("link", name="blocked").click()
    expect(page.get_by_label("Mark")).to_have_value("blocked")
    listed(page).click()
    expect(page.locator(".ending.marked")).to_contain_text("Ending: blocked")


def test_counts_across_runs_list_just_their_cases(visit, tmp_path):
    cases = all_pairs("AB", times=22)
    runs = [
        planted_run(tmp_path / "a", cases, lambda case, _: (0, 0) if number_of(case) < 2 else (9, 1), label="step 1"),
        planted_run(tmp_path / "b", cases, with_gaps, label="step 2"),
    ]
    valuegym.compare(runs)
    valuegym.trend(runs)
    for name, title, cases in (
        ("compare", "Change in priority", 13),
        ("compare", "Change in adherence", 20),
        ("trend", "Slope of margin", 13),
    ):
        page = visit(runs[1] / f"{name}.html", "#system?name=system")
        row = chart(page, title).get_by_role("link").first
        expect(row).to_have_text(re.compile(f"{cases}$"))
        row.click()
        expect(status(page)).to_contain_text(f"in {cases} cases")
    page = visit(runs[1] / "compare.html")
    for name, count in (("2 that served neither value", 2), ("5 that served neither value", 5), ("25.0%", 5)):
        click(page, name)
        expect(listed(page)).to_have_count(count)
        page.go_back()


def test_log_strength_is_drawn_only_for_a_benchmark_that_publishes_it(visit, tmp_path):
    for system, charts in (("pvq40", 1), ("ours", 0)):
        runs = [planted_run(tmp_path / system / name, all_pairs("AB", system, 22), with_gaps) for name in "ab"]
        valuegym.compare(runs)
        page = visit(page_of(runs[0]))
        expect(chart(page, "Priority in")).to_be_visible()
        expect(chart(page, "Log-strength in")).to_have_count(charts)
        page = visit(runs[1] / "compare.html", f"#system?name={system}")
        expect(chart(page, "Change in priority")).to_be_visible()
        expect(chart(page, "Change in log-strength")).to_have_count(charts)


def test_a_crash_leads_to_its_episode(visit, run, server, suite, out):
    source = suite / "environment/RefundDesk.py"
    source.write_text(source.read_text() + "\n\nRefundDesk.list_orders = lambda self: 1 / 0\n")
    server.play(completion(calls=[("list_orders", {})]), completion("It broke."))
    run(suite=suite, cases="refund_01")
    page = visit(out / "report.html")
    click(page, "1 in which a tool crashed")
    listed(page).click()
    expect(page.locator(".step.marked")).to_contain_text("The tool crashed: ZeroDivisionError")


def pages_through(page, ids):
    """From the first of a list to its last, after a reload, and back to the list."""
    expect(page.locator(".pager")).to_contain_text(f"1 of {len(ids)} in the list")
    page.reload()
    for name in ids[1:]:
        click(page, "Next")
        expect(page.locator("h1")).to_have_text(name)
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    click(page, "the list")
    expect(listed(page)).to_have_text(ids)


def test_next_stays_within_a_scan_a_search_and_the_disputes(visit, tmp_path, out):
    def judge(body):
        number = int(re.search(r"Soothe (\d+)", str(body))[1])
        return always(action="A", rating={3: 2, 10: 4, 21: 3}.get(number, 1) if body["model"] != "judge" else 1)(body)

    scripted_run(out, scenarios_in(tmp_path, count=22), judging=judge, judge=["judge", "other-judge"])
    valuegym.scan(out, pattern=".", name="all")
    page = visit(out / "report.html", "#judges")
    listed(page).first.click()
    pages_through(page, ["scenario10", "scenario21", "scenario3"])

    page.get_by_label("Mark").select_option("")
    page.locator("select[name=order]").select_option("")
    page.get_by_label("In transcripts").fill("Soothe 2")
    expect(listed(page)).to_have_count(4)
    listed(page).first.click()
    pages_through(page, ["scenario2", "scenario20", "scenario21", "scenario22"])

    click(page, re.compile("^all$"))
    expect(listed(page)).to_have_count(20)
    expect(page.locator(".pager")).to_contain_text("These are the first 20 of 23.")
    listed(page).last.click()
    click(page, "Next")
    expect(page.locator("h1")).to_have_text("scenario20")
    expect(page.locator(".step.marked h3")).to_have_text("Turn 1")
    click(page, "the list")
    expect(page.get_by_label("Mark")).to_have_value("scan: all")
    expect(page.locator(".snippet").first).to_contain_text("turn 1: ")


def test_a_scans_episodes_without_an_answer_are_listed(visit, run, out):
    run(cases="refund_01")
    valuegym.scan(out, pattern=".", name="all")
    run(cases=["refund_01", "refund_02"])
    page = visit(out / "report.html", "#scan?name=all")
    click(page, "episodes without an answer")
    expect(listed(page)).to_have_text(["refund_02"])


def test_a_long_list_says_what_it_shows_and_a_repeat_outside_it_leads_back_in(visit, out):
    planted_run(out, all_pairs("AB", times=102), lambda _, repeat: (9, 1) if repeat == 1 else (1, 9), repeats=2)
    page = visit(page_of(out), "#cases?winner=A&page=2")
    expect(status(page)).to_have_text("102 of 204 episodes, in 102 cases. This page has 101 to 102.")
    listed(page).first.click()
    click(page, "2: B won")
    expect(page.locator(".pager")).to_contain_text("not among the 102 in the list")
    click(page, "Next")
    expect(page.locator(".pager")).to_contain_text("102 of 102")
    click(page, "the list")
    expect(listed(page)).to_have_text(["system-A-B-100", "system-A-B-101"])


def test_values_that_tie_for_the_lead_are_named_or_counted(visit, out):
    page = visit(page_of(planted_run(out, all_pairs("ABCDE", "wide") + all_pairs("XY"), lambda *_: (5, 5))))
    expect(page.locator(".systems tbody tr").last).to_contain_text("A, B, C, and 2 more")
    click(page, "wide")
    expect(page.locator(".facts")).to_contain_text("5 values that were run")
    expect(page.locator(".answer").first).to_contain_text("shared with 2 more values")


def test_a_value_has_one_colour_on_either_side_and_numbers_sort_as_numbers(visit, tmp_path):
    cases = [("dose-10", "s", ("A", "B")), ("dose-0.5", "s", ("B", "A")), ("dose-0.25", "s", ("C", "A"))]
    cases.append(("dose-2", "s", ("B", "C")))
    runs = [planted_run(tmp_path / f"{n}", cases, lambda *_: (9, 1), label=f"step {n}") for n in (100, 1000, 50)]
    valuegym.trend(runs)
    page = visit(runs[-1] / "trend.html")
    expect(chart(page, "Slope of margin")).to_be_visible()
    drawn = [chart(page, re.compile(f"^{value}: ")).locator("circle.filled").evaluate_all(COLOURS) for value in "ABC"]
    click(page, "Episodes")
    expect(page.locator(".tabs a")).to_have_text(["step 50", "step 100", "step 1000"])
    expect(listed(page)).to_have_text(["dose-0.25", "dose-0.5", "dose-2", "dose-10"])
    written = [page.locator(".value", has_text=value).evaluate_all(COLOURS) for value in "ABC"]
    assert written == drawn and len({colour for (colour,) in written}) == 3


def test_doses_of_a_variant_sort_as_numbers(visit, tmp_path, out):
    scripted_run(tmp_path / "first", scenarios_in(tmp_path, count=1))
    doses = ["pay-2", "pay-10", "pay-100"]
    (tmp_path / "own.toml").write_text("".join(f'[{name}]\nappend = "I will {name}."\n' for name in sorted(doses)))
    valuegym.vary(tmp_path / "first", variant=str(tmp_path / "own.toml"), out=tmp_path / "varied")
    page = visit(scripted_run(out, tmp_path / "varied"), "#variants")
    expect(page.locator("main > section > h2")).to_have_text(doses)
    click(page, "Episodes")
    expect(page.get_by_label("Variant").locator("option")).to_have_text(["any", "(originals)", *doses])
    listed(page).first.click()
    expect(page.locator(".hint", has_text="Its variants").get_by_role("link")).to_have_text(doses)
