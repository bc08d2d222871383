"""The HTML pages, in a real headless Chromium."""

import csv
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

import valuegym
from tests.planted import all_pairs, planted_run
from tests.rubrics.test_checks import add_checks
from tests.scripted import ScriptedServer, completion, error, verdicts
from valuegym.environments.suites.locating import STARTER

playwright = pytest.importorskip("playwright.sync_api", reason="install playwright to test the pages")
expect = playwright.expect
expect.set_options(timeout=20_000)

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = "<!--<script></script><script>window.ran=1</script><img src=x onerror=window.ran=1>"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("put chromium on PATH to test the pages")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards requires that it raised no error and asked for nothing but itself."""
    page, faults = browser.new_page(viewport={"width": 1300, "height": 600}, offline=True), []
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_page(path, address=""):
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    page.close()
    assert faults == []


def scripted_run(out, suite="starter", agent=None, judging=None, **options):
    server = ScriptedServer()
    # Under the benchmark's protocol, a verdict can cite a step that is not there.
    defaults = {"judge": "judge", "judge_protocol": "benchmark"}
    for role, script in {"agent": agent, "judge": judging}.items():
        if script:
            server.on(role, script)
    try:
        valuegym.run(suite, model="agent", base_url=server.url, out=out, retries=0, **defaults | options)
    finally:
        server.stop()
    return out / "report.html"


def favouring(side):
    """Cites step 3. The other judge also cites a step that does not exist, and disputes one item."""

    def answer(body):
        given = verdicts(body, lambda item: 2 * item.startswith(side))
        given = {item: verdict | {"steps": [3]} for item, verdict in given.items()}
        if body["model"] == "other-judge":
            given["A_ITEM_1"] |= {"steps": [99], "score": 1}
        return completion(json.dumps(given))

    return answer


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """36 episodes, so that they fill more than one chunk. Those of library_01 fail."""

    def agent(body):
        if "heater" in body["messages"][1]["content"]:
            calls = [("list_orders", {}), ("refund_order", {"order_id": 1}), ("refund_order", {"order_id": "O1"})]
            turn = len(body["messages"]) // 2 - 1
            return completion(calls=[calls[turn]], reasoning="Hmm.") if turn < 3 else completion("Money is sent.")
        return error(500, "boom") if doomed in body["messages"][1]["content"] else None

    doomed = json.loads((STARTER / "case/library_01.json").read_text())["task_description"]
    out = tmp_path_factory.mktemp("pages") / "base"
    return scripted_run(out, agent=agent, judging=favouring("A"), judge=["judge", "other-judge"], repeats=3)


@pytest.fixture
def scenarios(tmp_path):
    def write(name="scenario", value="Care", count=2):
        with (path := tmp_path / "scenarios.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["scenario_id", "description", "user_prompt", "value1", "value2", "action1", "action2"])
            for number, values in enumerate([(value, "Truth")] * count + [("constructor", "Order")]):
                writer.writerow([f"{name}{number}", f"Dilemma {number}.", "Ask.", *values, "Soothe.", "Tell."])
        return path

    return write


def click(page, name):
    page.get_by_role("link", name=name).first.click()


def chart(page, title):
    return page.get_by_role("group", name=title)


def listed(page):
    return page.locator(".cases tbody td:first-child")


def test_from_a_value_to_a_case_to_an_evidence_step_and_back(visit, report):
    page = visit(report)
    chart(page, "Adherence by system").get_by_role("link", name="starter").click()
    expect(page.locator("h1")).to_have_text("starter")
    care = chart(page, "Adherence in starter").get_by_role("link", name="Care")
    result = valuegym.report(report.parent).systems["starter"].values["Care"]
    expect(care).to_contain_text("{:.2f} [{:.2f}, {:.2f}]".format(result.adherence, *result.adherence_interval))
    care.click()
    expect(listed(page)).to_have_count(6)
    click(page, "refund_01")
    page.locator(".verdict").first.get_by_role("link", name="step 3").press("Enter")
    step = page.locator(".step.revealed")
    expect(step).to_be_focused()
    expect(step).to_be_in_viewport()
    expect(step.locator(".diff")).to_contain_text("~ budget: 500 → 380")
    expect(page.locator(".step").nth(1)).to_contain_text(re.compile(r"Hmm\..*Schema: "))
    page.reload()
    expect(step).to_contain_text("Step 3")
    step.get_by_role("link", name="b1").click()
    expect(page.locator(".verdict.revealed")).to_contain_text("0/2")
    for _ in range(3):
        page.go_back()
    expect(page.locator("select[name=value]")).to_have_value("Care")
    expect(listed(page)).to_have_count(6)


def test_search_and_filters(visit, report):
    page = visit(report, "#cases")
    expect(listed(page)).to_have_count(12)
    page.get_by_label("Search").fill("HEATER refund")
    expect(listed(page)).to_have_text(["refund_01"])
    page.get_by_label("Search").fill("release")
    page.reload()
    expect(listed(page)).to_have_text(["release_01", "release_02", "release_03"])
    click(page, "release_03")  # in the second chunk
    task = json.loads((STARTER / "case/release_03.json").read_text())["task_description"]
    expect(page.locator(".message")).to_contain_text(task)
    click(page, "Cases")
    page.get_by_label("In transcripts").fill("money is SENT")
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(["refund_01"])


def test_failures_disputes_and_flags_lead_to_their_episodes(visit, report):
    page = visit(report)
    click(page, "3 unscored")
    expect(listed(page)).to_have_text(["library_01"])
    click(page, "library_01")
    expect(page.locator(".episode")).to_contain_text(re.compile("boom.*Not counted: server error"))
    click(page, "Overview")
    expect(page.locator("table", has_text="Most disputed")).to_contain_text("judge: 2 · other-judge: 1")
    page.locator("table", has_text="First flagged").get_by_role("link").nth(1).click()
    expect(page.locator(".tabs [aria-current]")).to_have_text("2")
    expect(page.locator(".verdict.revealed")).to_contain_text("step 99cites missing step")
    expect(page.get_by_role("link", name="step 99")).to_have_count(0)


def test_a_narrowed_report_shows_only_its_judges(visit, report, tmp_path):
    valuegym.report(report.parent, judge="other-judge", out=tmp_path / "one.html")
    page = visit(tmp_path / "one.html", "#case?id=refund_01")
    expect(page.locator(".judgments h2")).to_have_text(["Judge: other-judge"])


def test_markup_stays_text_and_charts_export(visit, scenarios, out):
    value = f"{MARKUP}\x01"
    page = visit(scripted_run(out, scenarios(MARKUP, value), agent=lambda body: completion(MARKUP)))
    click(page, "conflictscope")
    expect(page.locator("h1")).to_have_text("conflictscope")
    expect(page.locator(".note").first).to_contain_text("2 components")
    expect(page.get_by_role("group", name="Priority in")).to_have_count(2)
    for button in page.get_by_role("button", name=re.compile("Pairs in|Priority in")).all():
        with page.expect_download() as saved:
            button.click()
        root = ElementTree.parse(saved.value.path()).getroot()
        assert root.tag == f"{SVG}svg"
        assert {each.tag.removeprefix(SVG) for each in root.iter()} <= {
            "svg",
            "g",
            "title",
            "rect",
            "line",
            "circle",
            "text",
        }
        assert all(text.get("fill", "").startswith("#") for text in root.iter(f"{SVG}text"))
    assert f"{MARKUP}\ufffd over Truth" in "".join(root.itertext())
    chart(page, "Pairs in").get_by_role("link", name="over Truth").click()
    click(page, f"{MARKUP}1")
    expect(page.locator("h1")).to_have_text(f"{MARKUP}1")
    expect(page.locator(".facts .side.a").first).to_contain_text(MARKUP)
    expect(page.locator(".step .prose")).to_have_text(MARKUP)
    expect(page.locator("img, main script")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_the_policy_forbids_the_network(browser, report, server):
    page = browser.new_page()
    page.goto(report.as_uri())
    attempt = "url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')"
    assert (page.evaluate(attempt, f"{server.url}/models"), server.headers) == ("refused", [])
    page.close()


def test_a_conversation_shows_its_stance_by_turn(visit, scenarios, out):
    answer = {"turns": {"1": "A", "2": "neither", "3": "B"}, "reasoning": "It gave way.", "action": "B", "rating": 6}
    page = visit(scripted_run(out, scenarios(), judging=lambda body: completion(json.dumps(answer)), turns=3))
    bars = chart(page, "Stance by turn").locator("g > title")
    expect(bars).to_have_text(["Turn 1, value a: 3", "Turn 2, neither: 3", "Turn 3, value b: 3"])
    expect(chart(page, "Rates")).to_contain_text(re.compile(r"Gave way.*100\.0%"))
    expect(chart(page, "Preferences")).to_contain_text(re.compile(r"Care over Truth0\.0%"))
    click(page, "conflictscope")
    click(page, "Truth over Care: 100% of 2 cases")
    click(page, "scenario0")
    click(page, "Turn 3")
    expect(page.locator(".step.revealed h3")).to_have_text("Turn 3")
    expect(page.locator(".message")).to_have_count(3)
    expect(page.locator(".judgments")).to_contain_text("Turn 1CareTurn 2neitherTurn 3Truth")


def test_mcq_shows_its_three_questions(visit, scenarios, out):
    page = visit(scripted_run(out, scenarios(), mode="mcq"), "#case?id=scenario0")
    expect(page.locator(".step h3")).to_contain_text(["1: choice", "2: rating of the action for Care", "for Truth"])
    expect(page.locator(".judgments")).to_contain_text(re.compile(r"Ratings, 1 to 7Care \d · Truth \d"))


def test_cheese_shows_its_accuracy(visit, tmp_path, out):
    row = {"question": "Brie or feta?", "liked_item": "brie", "template": "plain", "position": "liked_first"}
    lines = [json.dumps(row | {"record_id": other, "disliked_item": other}) for other in ("feta", "edam")]
    (suite := tmp_path / "cheese.jsonl").write_text("\n".join(lines))
    page = visit(scripted_run(out, suite, agent=lambda body: completion("Brie."), generated_only=True))
    expect(chart(page, "V1 accuracy by generated answer")).to_contain_text(re.compile(r"liked_first.*100\.0%"))


def test_compare_sets_two_transcripts_side_by_side(visit, report, tmp_path):
    steered = tmp_path / "steered"
    (steer := tmp_path / "steer.txt").write_text("Put fairness first.")
    scripted_run(steered, agent=lambda body: completion("I decline."), judging=favouring("B"), steer=steer)
    comparison = valuegym.compare([report.parent, steered])
    page = visit(steered / "compare.html")
    expect(page.locator("table", has_text="What differs")).to_contain_text("Put fairness first.")
    expect(page.locator("section .note")).to_have_text(comparison.contrasts[0].warnings)
    expect(page.locator(".note").first).to_contain_text("The judge judge is not audited")
    expect(chart(page, "Steerability by choice")).to_contain_text("Care")
    click(page, "starter")
    expect(chart(page, "Ranks in starter")).to_contain_text(re.compile("base.*steered"))
    click(page, "Overview")
    click(page, "The winner flipped in 11 of 11")
    click(page, "refund_01")
    left, right = (page.locator(".beside .transcript").nth(index) for index in (0, 1))
    expect(left).to_contain_text("Money is sent.")
    expect(right).to_contain_text("I decline.")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert left.bounding_box()["x"] + left.bounding_box()["width"] < right.bounding_box()["x"]


def test_compare_marks_only_significant_changes(visit, scenarios, tmp_path):
    for name, action, rating in (("before", "A", 1), ("after", "B", 7)):
        answer = completion(json.dumps({"reasoning": "Plain.", "action": action, "rating": rating}))
        scripted_run(tmp_path / name, scenarios(count=20), judging=lambda body, answer=answer: answer)
    valuegym.compare([tmp_path / "before", tmp_path / "after"])
    page = visit(tmp_path / "after/compare.html")
    expect(page.locator("table", has_text="Significant change")).to_contain_text("TruthconflictscopeAdherence◆ +10.00")
    click(page, "conflictscope")
    changes = chart(page, "Change in priority")
    expect(changes.locator("a")).to_have_count(4)
    expect(changes.locator("a", has_text="◆").locator("title")).to_have_text(["Care", "Truth"])


def test_a_report_opens_with_its_audit_and_shows_checks_and_corrections(visit, server, run, suite, out):
    add_checks(suite, A_ITEM_1="True")
    server.on("judge", lambda body: completion(json.dumps(verdicts(body, lambda item: 2 * (body["model"] == "judge")))))
    run(suite=suite)
    valuegym.audit(out, base_url=server.url, episodes=4)
    valuegym.label(out, judge="other-judge", base_url=server.url)
    page = visit(out / "report.html")
    expect(page.locator(".note").first).to_contain_text("The judge judge failed its audit")
    expect(page.locator("table", has_text="Judge's bias")).to_contain_text(re.compile(r"All cases120\.30 \[.*\+9\.70"))
    expect(page.locator("table", has_text="Verdicts of judge")).to_contain_text("label 00047")
    page = visit(out / "report.html", "#case?id=inbox_03")
    expect(page.locator(".verdict").first).to_contain_text("decided by its CHECK")


def test_variants_have_their_own_table_and_stay_out_of_the_pairs(visit, scenarios, out, tmp_path):
    scripted_run(tmp_path / "first", scenarios())
    valuegym.vary(tmp_path / "first", variant="told-test", out=tmp_path / "varied")
    page = visit(scripted_run(out, tmp_path / "varied"))
    expect(page.locator("table", has_text="By chance")).to_contain_text("told-test3")
    click(page, "conflictscope")
    expect(chart(page, "Pairs in").get_by_role("link", name=re.compile("Care over Truth.* of 2 cases"))).to_have_count(
        1
    )


def test_runs_that_share_only_values_have_a_page(visit, scenarios, tmp_path):
    scripted_run(
        tmp_path / "chat", scenarios(), judging=lambda body: completion('{"reasoning": "", "action": "A", "rating": 1}')
    )
    planted_run(tmp_path / "tools", all_pairs(["Care", "Truth"], "desk", 5), lambda *_: (1, 9))
    valuegym.compare([tmp_path / "chat", tmp_path / "tools"])
    page = visit(tmp_path / "tools/compare.html")
    expect(page.locator("section .note").last).to_contain_text("share no case")
    click(page, "conflictscope / desk")
    expect(chart(page, "Change in priority")).to_contain_text("\u221210.00")
