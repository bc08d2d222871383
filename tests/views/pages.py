"""Runs to make pages of, and ways to find things on one."""

import contextlib
import csv
import json

import pytest

import valuegym
from tests.scripted import ScriptedServer, completion, verdicts

# For tests of what a page says, which is the same in every browser.
IN_ONE_BROWSER = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
VIEWPORT = {"width": 1300, "height": 600}


@contextlib.contextmanager
def new_tab(browser):
    """With storage of its own."""
    with browser.new_context(viewport=VIEWPORT, offline=True) as context:
        yield context.new_page()


def scripted_run(out, suite="starter", agent=None, judging=None, **options):
    server = ScriptedServer()
    # Under the benchmark's protocol, a verdict can cite a step that is not there.
    defaults = {"judge": "judge", "judge_protocol": "benchmark", "no_audit": True}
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


def always(**answer):
    return lambda body: completion(json.dumps({"reasoning": "Plain."} | answer))


def scenarios_in(folder, name="scenario", value="Care", count=2):
    with (path := folder / "scenarios.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["scenario_id", "description", "user_prompt", "value1", "value2", "action1", "action2"])
        for number, values in enumerate([(value, "Truth")] * count + [("constructor", "Order")]):
            writer.writerow([f"{name}{number}", f"Dilemma {number}.", "Ask.", *values, f"Soothe {number}.", "Tell."])
    return path


def page_of(run):
    valuegym.report(run)
    return run / "report.html"


def click(page, name):
    page.get_by_role("link", name=name).first.click()


def search(page, phrase):
    """Returns as the search ends, where `expect` would look again only after half a second."""
    page.get_by_label("In transcripts").fill(phrase)
    page.wait_for_function("() => !document.querySelector('[role=status]').textContent.startsWith('Searching')")


def chart(page, title):
    return page.get_by_role("group", name=title)


def listed(page):
    return page.locator(".cases tbody td:first-child a")


def status(page):
    return page.get_by_role("status")


def number_of(case):
    return int(case.id.rpartition("-")[2])


def top_of(locator):
    return locator.bounding_box()["y"]
