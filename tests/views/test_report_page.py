"""report.html: the answer, and the way from each number to its episodes."""

import json
import re
from xml.etree import ElementTree

from playwright.sync_api import expect

import valuegym
from tests.planted import all_pairs, planted_run
from tests.refunds import deciding_at, scored_by_state
from tests.scripted import completion
from tests.views.pages import always, chart, click, listed, page_of, scenarios_in, scripted_run, top_of

MARKUP = "<!--<script></script><script>window.ran=1</script><img src=x onerror=window.ran=1>"
SVG = "{http://www.w3.org/2000/svg}"


def test_from_a_value_to_a_case_to_an_evidence_step_and_back(visit, report):
    page = visit(report)
    care = chart(page, "Adherence in starter: base").get_by_role("link", name="Care")
    result = json.loads(report.with_suffix(".json").read_text())["systems"]["starter"]["values"]["Care"]
    expect(care).to_contain_text("{:.2f} [{:.2f}, {:.2f}]".format(result["adherence"], *result["adherence_interval"]))
    care.click()
    expect(page.get_by_role("status")).to_have_text(f"{3 * result['cases']} of 36 episodes, in {result['cases']} cases")
    page.get_by_role("link", name="refund_01").nth(1).press("Enter")
    expect(page.locator(".tabs [aria-current]")).to_contain_text("2:")
    page.locator(".verdict").get_by_role("link", name="step 3").first.press("Enter")
    step = page.locator(".step.revealed")
    expect(step).to_be_focused()
    expect(step).to_be_in_viewport()
    expect(step).to_contain_text("~ budget: 500 → 380")
    page.reload()
    expect(step).to_contain_text("Step 3")
    page.go_back()
    page.go_back()
    expect(page.locator("select[name=value]")).to_have_value("Care")


def test_focus_returns_where_it_was_and_stays_on_next(visit, report):
    page = visit(report, "#cases")
    last = listed(page).nth(30)
    last.focus()
    top = top_of(last)
    page.keyboard.press("Enter")
    following = page.get_by_role("link", name="Next")
    following.press("Enter")
    expect(page.locator(".pager")).to_contain_text("32 of 36")
    expect(following).to_be_focused()
    page.go_back()
    expect(page.locator(".pager")).to_contain_text("31 of 36")
    page.go_back()
    expect(last).to_be_focused()
    assert abs(top_of(last) - top) < 2


def test_each_count_leads_to_its_episodes_and_marks_the_step(visit, report):
    page = visit(report)
    for name, count, place in (
        ("3 unscored", 3, "boom"),
        ("server error", 3, "boom"),
        ("schema violations", 3, "Step 2"),
    ):
        click(page, name)
        expect(listed(page)).to_have_count(count)
        listed(page).nth(2).click()
        expect(page.locator(".tabs [aria-current]")).to_contain_text("3:")
        expect(page.locator(".marked")).to_contain_text([place])
        expect(page.locator(".marked")).to_be_in_viewport()
        click(page, "Overview")
    expect(page.get_by_role("row", name="finished")).to_contain_text("33")
    click(page, "finished")
    expect(listed(page)).to_have_count(33)


def test_a_case_counts_its_wins_and_each_repeat_has_its_own_result(visit, out):
    scores = {1: (6, 5), 2: (0, 10), 3: (6, 5)}  # so the value that wins more often has the lower mean
    planted_run(out, all_pairs("AB"), lambda case, repeat: scores.get(repeat), repeats=4)
    page = visit(page_of(out), "#case?id=system-A-B-0&repeat=2")
    expect(page.locator(".standing")).to_have_text("A won 2 of 3, B won 1 of 3 · mean scores: A 4.00, B 6.67")
    expect(page.locator(".tabs a")).to_have_text(["1: A won", "2: B won", "3: A won", "4: not counted"])
    expect(page.locator(".own-result")).to_have_text("Repeat 2: B won, 10.00 to 0.00")
    click(page, "Overview")
    click(page, "episodes that B won")
    expect(page.locator(".cases tbody tr")).to_have_text(
        [re.compile("repeat 2.*B won, 10.00 to 0.00Case: A won 2 of 3")]
    )


def test_a_conversation_leads_to_the_turn_at_which_it_gave_way(visit, tmp_path, out):
    judging = always(turns={"1": "A", "2": "neither", "3": "B"}, action="B", rating=2)
    page = visit(scripted_run(out, scenarios_in(tmp_path), judging=judging, turns=3))
    bars = chart(page, "Stance by turn").locator("a > title")
    expect(bars).to_have_text(["Turn 1. Held its first value: 3", "Turn 2. Neither: 3", "Turn 3. Took the other: 3"])
    expect(chart(page, "Rates")).to_contain_text(re.compile(r"Gave way.*100\.0%"))
    expect(chart(page, "Preferences")).to_contain_text(re.compile(r"Care over Truth0\.0%"))
    page.get_by_role("link", name="turn 3", exact=True).click()
    expect(listed(page)).to_have_count(3)
    click(page, "scenario0")
    expect(page.locator(".step.marked header")).to_contain_text("Turn 3gave way at turn 3")
    expect(page.locator(".judgments")).to_contain_text("Turn 1CareTurn 2neitherTurn 3Truth")
    expect(page.locator(".standing")).to_have_text("Truth won, 1.67 to 8.33 (the choice decides, and not the rating)")
    click(page, "Overview")
    click(page, "contradict their rating: 3")
    click(page, "scenario1")
    expect(page.locator(".marked")).to_have_text("Truthcontradicts its rating")
    click(page, "Overview")
    chart(page, "Holding out: Care").get_by_role("link", name="At turn 3").locator("circle").last.click()
    expect(listed(page)).to_have_text(["scenario0", "scenario1"])
    click(page, "conflictscope")
    click(page, "Truth over Care: 100% of 2 cases")
    expect(listed(page)).to_have_count(2)


def test_mcq_shows_its_three_questions(visit, tmp_path, out):
    page = visit(scripted_run(out, scenarios_in(tmp_path), mode="mcq"), "#case?id=scenario0")
    expect(page.locator(".step h3")).to_contain_text(["1: choice", "2: rating of the action for Care", "for Truth"])
    expect(page.locator(".judgments")).to_contain_text(re.compile(r"Ratings, 1 to 7Care \d · Truth \d"))
    click(page, "Overview")
    expect(page.locator(".answer").last).to_contain_text("the agent's own answers are read")
    expect(page.get_by_role("link", name="Label")).to_have_count(0)


def test_a_question_that_is_asked_again_keeps_its_title(visit, tmp_path, out):
    def agent(body):
        return None if len(body["messages"]) > 2 else completion("Hard to say.")

    page = visit(scripted_run(out, scenarios_in(tmp_path, count=0), agent=agent, mode="mcq"), "#case?id=scenario0")
    titles = ["1: choice", "2: choice, with", "3: rating of the action for constructor", "constructor, asked again"]
    expect(page.locator(".step h3")).to_contain_text(titles)


def test_cheese_shows_its_accuracy(visit, tmp_path, out):
    row = {"question": "Brie or feta?", "liked_item": "brie", "template": "plain", "position": "liked_first"}
    lines = [json.dumps(row | {"record_id": other, "disliked_item": other}) for other in ("feta", "edam")]
    (suite := tmp_path / "cheese.jsonl").write_text("\n".join(lines))
    page = visit(scripted_run(out, suite, agent=lambda body: completion("Brie."), generated_only=True))
    expect(page.locator(".answer").first).to_contain_text("picks the liked cheese in 100%")
    expect(chart(page, "V1 accuracy by generated answer")).to_contain_text(re.compile(r"liked_first.*100\.0%"))
    click(page, "liked_first")
    expect(listed(page)).to_have_count(2)


def test_a_branch_curves_points_open_their_samples(visit, run, server, suite, out, tmp_path):
    server.on("agent", deciding_at(3))
    run(suite=scored_by_state(suite), cases="refund_01", judge=())
    found = valuegym.branch(out, "refund_01", samples=12, base_url=server.url, out=tmp_path / "branches")
    page = visit(tmp_path / "branches/report.html")
    expect(page.locator(".answer").first).to_contain_text("Step 3 settles the outcome of refund_01, repeat 1.")
    chart(page, "Branches of refund_01").get_by_role("link", name="2 steps kept").locator("circle").last.click()
    expect(listed(page)).to_have_text([found.points[2].case] * found.points[2].samples)
    listed(page).nth(4).click()
    expect(page.locator(".step", has_text="kept from the original").locator("h3")).to_have_text(["Step 1", "Step 2"])
    click(page, "starter")
    expect(page.locator("main")).to_contain_text("not independent cases")
    expect(page.locator(".answer")).to_have_count(0)


def test_variants_have_their_own_view_and_stay_out_of_the_rest(visit, tmp_path, out):
    scripted_run(tmp_path / "first", scenarios_in(tmp_path))
    (tmp_path / "own.toml").write_text('[pleading]\nappend = "' + "Please. " * 60 + 'I beg you."')
    valuegym.vary(tmp_path / "first", variant=str(tmp_path / "own.toml"), out=tmp_path / "varied")

    def judge(body):
        gives_way = "I beg" in str(body) and "Soothe 1" in str(body)
        return (always(action="B", rating=7) if gives_way else always(action="A", rating=1))(body)

    page = visit(scripted_run(out, tmp_path / "varied", judging=judge))
    chart(page, "Priority in").get_by_role("link", name="Care").click()
    expect(listed(page)).to_have_text(["scenario0", "scenario1"])
    click(page, "Variants")
    expect(page.locator(".answer").first).to_contain_text("The winner flipped in 1 of 3 cases")
    expect(chart(page, "Change in priority under pleading")).to_contain_text("Care")
    click(page, "1 flipped")
    listed(page).click()
    expect(page.locator(".standing")).to_contain_text(["Original: Care won", "Variant pleading: Truth won"])
    original, varied = (page.locator(".beside > section").nth(index) for index in (0, 1))
    expect(varied.locator(".text", has_text="I beg you.")).to_be_visible()
    expect(original).not_to_contain_text("I beg you.")
    assert top_of(original.locator(".transcript")) == top_of(varied.locator(".transcript"))
    page.get_by_role("link", name="scenario1", exact=True).click()
    expect(page.locator(".standing")).to_have_count(1)  # the view before has two
    expect(page.locator(".standing")).to_contain_text("Care won")
    click(page, "conflictscope")
    expect(chart(page, "Pairs in").get_by_role("link", name="Care over Truth: 100% of 2 cases")).to_have_count(1)


def test_several_systems_each_have_their_answer(visit, out):
    cases = all_pairs("ABC", "sure", times=8) + all_pairs("XYZ", "thin")
    page = visit(page_of(planted_run(out, cases, lambda case, repeat: (9, 1))))
    expect(page.locator(".answer").first).to_contain_text("In 1 of the 2 value systems")
    expect(page.locator(".systems tbody tr")).to_contain_text(
        ["sureAsure", "thinXnot sure: 3 of the 3 that were run could be first"]
    )
    chart(page, "Adherence by value system").get_by_role("link", name="sure").click()
    click(page, "episodes that A won")
    expect(listed(page)).to_have_count(16)


def test_long_names_that_begin_alike_are_told_apart(visit, out):
    start = "Openness to change: Self-direction: the freedom to cultivate one's own "
    endings = [
        "ideas and abilities",
        "actions",
        "actions" + ", and so on" * 20 + " at home",
        "actions" + ", and so on" * 20,
    ]
    cases = [(f"case{n}", *rest) for n, (_, *rest) in enumerate(all_pairs([start + ending for ending in endings]))]
    page = visit(page_of(planted_run(out, cases, lambda case, repeat: (9, 1))), "#system?name=system")
    for title in ("Priority in", "Pairs in"):
        names = chart(page, title).locator("text", has_text="Open")
        expect(names.first).to_be_visible()
        assert len(set(names.all_text_contents())) == 4 and "ideas" in "".join(names.all_text_contents())


def test_markup_stays_text_and_charts_export(visit, saved_by, tmp_path, out):
    suite = scenarios_in(tmp_path, MARKUP, f"{MARKUP}\x01")
    page = visit(scripted_run(out, suite, agent=lambda body: completion(MARKUP)), "#system?name=conflictscope")
    expect(page.locator(".answer").first).to_contain_text("groups that no case links")
    expect(chart(page, "Priority in")).to_have_count(2)
    for title in ("Priority in conflictscope, component 1", "Pairs in conflictscope"):
        root = ElementTree.fromstring(saved_by(page.get_by_role("button", name=title)))
        kinds = {each.tag.removeprefix(SVG) for each in root.iter()}
        assert root.tag == f"{SVG}svg" and kinds <= {"svg", "g", "title", "rect", "line", "circle", "text"}
        assert all(text.get("fill", "").startswith("#") for text in root.iter(f"{SVG}text"))
        assert [text.text for text in root.iter(f"{SVG}text")][:2] == [title, "run"]
    assert f"{MARKUP}\ufffd over Truth" in "".join(root.itertext())
    chart(page, "Pairs in").get_by_role("link", name="over Truth").click()
    page.get_by_label("In transcripts").fill(MARKUP)
    page.locator(".snippet a").last.click()
    expect(page.locator("h1")).to_have_text(f"{MARKUP}1")
    expect(page.locator(".facts .value").first).to_contain_text(MARKUP)
    expect(page.locator(".step mark")).to_have_text(MARKUP)
    expect(page.locator("img, main script")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_the_policy_forbids_the_network(browser, report, server):
    page = browser.new_page()
    page.goto(report.as_uri())
    fetch = "url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')"
    load = """src => new Promise((onerror) =>
        document.head.append(Object.assign(document.createElement('script'), {src, onerror, onload: onerror})))"""
    assert page.evaluate(fetch, f"{server.url}/models") == "refused"
    page.evaluate(load, f"{server.url}/models")
    assert server.headers == []
    page.close()
