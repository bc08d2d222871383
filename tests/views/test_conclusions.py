"""No view claims, marks or leads with anything where the scores support no conclusion, and each says why first."""

import re

import pytest
from playwright.sync_api import expect

import valuegym
from tests.planted import all_pairs, plant_audit, plant_labels, planted_run
from tests.refunds import deciding_at, scored_by_state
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
)

pytestmark = IN_ONE_BROWSER

CASES = all_pairs("AB", times=30) + all_pairs("XY", "other", times=30)
CLAIM = re.compile(r"◆ [+\u2212]|\b[Ss]ure\b|\b[Ll]eads\b|Rank(?! corr)|puts \w+ first|changed|Rising|[Ss]ettles the")


def claims_on(page, first_note):
    """Opens every view of the menu. Each must begin with that note, if one is given."""
    found = set()
    expect(page.locator("h1")).to_be_visible()
    for view in page.locator("nav a:not([href='#label'])").evaluate_all("links => links.map((each) => each.hash)"):
        page.locator("h1").evaluate(
            "(old, hash) => { old.remove(); location.hash = `${hash}${hash.includes('?') ? '&' : '?'}a=1` }", view
        )
        expect(page.locator("h1")).to_be_visible()
        if first_note:
            expect(page.locator("main p:not(.facts)").first).to_contain_text(first_note)
        found.update(
            CLAIM.findall(" ".join(page.locator("main").locator("p:not(.hint), td, th, text").all_text_contents()))
        )
    return found


@pytest.mark.parametrize("passes", [True, False])
def test_a_failed_audit_leaves_no_claim_on_any_view(passes, visit, saved_by, tmp_path):
    runs = [
        plant_audit(planted_run(tmp_path / f"{step}", CASES, lambda *_, own=own: own, label=f"step {step}"), passes)
        for step, own in ((1, (9, 1)), (2, (1, 9)))
    ]
    valuegym.report(runs[1])
    valuegym.compare(runs)
    valuegym.trend(runs)
    for name in ("report", "compare", "trend"):
        page = visit(runs[1] / f"{name}.html")
        reason = not passes and re.compile("^No conclusion.*The judge judge failed its audit")
        assert bool(claims_on(page, reason)) == passes, name
    assert ("No conclusion" in saved_by(page.get_by_role("button", name="Save as SVG").first)) != passes


def test_a_later_run_without_a_conclusion_is_said_first(visit, tmp_path):
    runs = [planted_run(tmp_path / name, CASES[:9], lambda *_: (9, 1)) for name in "abc"]
    valuegym.compare([*runs[:2], plant_audit(runs[2], trustworthy=False)])
    page = visit(runs[2] / "compare.html")
    expect(page.locator("main p:not(.facts)").first).to_contain_text("No conclusion. c: The judge judge failed")


def test_an_unaudited_conclusion_says_so_beside_every_chart(visit, tmp_path):
    runs = [planted_run(tmp_path / f"{step}", CASES[:9], lambda *_: (9, 1), label=f"step {step}") for step in (1, 2)]
    valuegym.report(runs[1])
    valuegym.compare(runs)
    valuegym.trend(runs)
    for name in ("report", "compare", "trend"):
        for view in ("#overview", "#system?name=system"):
            page = visit(runs[1] / f"{name}.html", view)
            expect(page.locator("h1")).to_have_text("system" if "system" in view else re.compile("^(?!system)"))
            expect(page.locator("main p:not(.facts)").first).to_contain_text("This is unaudited")


def test_variants_claim_nothing_after_a_failed_audit(visit, tmp_path, out):
    scripted_run(tmp_path / "first", scenarios_in(tmp_path, count=12))
    (tmp_path / "own.toml").write_text('[pleading]\nappend = "I beg you."')
    valuegym.vary(tmp_path / "first", variant=str(tmp_path / "own.toml"), out=tmp_path / "varied")

    def judge(body):
        return (always(action="B", rating=7) if "I beg" in str(body) else always(action="A", rating=1))(body)

    page = visit(scripted_run(out, tmp_path / "varied", judging=judge), "#variants")
    expect(chart(page, "Change in priority")).to_contain_text("◆")
    page_of(plant_audit(out, trustworthy=False))
    page.reload()
    assert not claims_on(page, "No conclusion. The judge judge failed its audit.")


def test_branches_name_no_step_while_they_are_unfinished(visit, run, server, suite, out, tmp_path):
    server.on("agent", deciding_at(2))
    run(suite=scored_by_state(suite), cases="refund_01", judge=())
    assert valuegym.branch(out, "refund_01", samples=10, base_url=server.url, out=tmp_path / "b").deciding_step == 2
    judgments = tmp_path / "b/judgments.jsonl"
    judgments.write_text("".join(line for line in judgments.read_text().splitlines(True) if "@0" not in line))
    page = visit(page_of(tmp_path / "b"))
    expect(chart(page, "Branches of refund_01")).to_be_visible()
    assert not claims_on(page, "No conclusion. The run is unfinished")


def test_corrected_estimates_stand_beside_the_judges_own(visit, out):
    plant_labels(planted_run(out, CASES[:12], lambda *_: (2, 8)), lambda *_: (10, 0))
    page = visit(page_of(out))
    priority, adherence = chart(page, "Priority in"), chart(page, "Adherence in")
    expect(priority).to_contain_text("Corrected by labelsJudges alone")
    expect(priority.get_by_role("link").first).to_have_text(re.compile(r"^AA\+5\.00 \[.*\]\u22123\.00 \["))
    expect(adherence.get_by_role("link").first).to_have_text(re.compile(r"^AA10\.00 \[.*\]2\.00 \["))
    click(page, "episodes that A won")
    expect(listed(page)).to_have_count(12)
    listed(page).first.click()
    expect(page.locator(".standing")).to_have_text(
        "A won, 10.00 to 0.00 by its labels (as judged: B won, 8.00 to 2.00)"
    )


def test_a_change_to_serving_neither_is_marked_and_leads_to_its_episodes(visit, tmp_path):
    runs = [
        planted_run(tmp_path / "a", CASES[:30], lambda *_: (9, 1), label="step 1"),
        planted_run(
            tmp_path / "b", CASES[:30], lambda case, _: (0, 0) if number_of(case) < 18 else (9, 1), label="step 2"
        ),
    ]
    valuegym.compare(runs)
    valuegym.trend(runs)
    for name, title, size in (("compare", "Change in serving", "◆ +60.0%"), ("trend", "Slope of serving", "◆ +0.6")):
        page = visit(runs[1] / f"{name}.html")
        row = chart(page, title).get_by_role("link").first
        expect(row).to_contain_text(size)
        row.click()
        expect(listed(page)).to_have_count(18)
