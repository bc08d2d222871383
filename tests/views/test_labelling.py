"""Labelling in a page, and the file that it saves."""

import csv
import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import valuegym
from tests.planted import all_pairs, plant_labels, planted_run
from tests.scripted import completion
from tests.views.pages import always, click, listed, new_tab, number_of, page_of, scenarios_in, scripted_run, status
from valuegym.runs.labels import gather, shuffled_slots
from valuegym.runs.store import read_store


@pytest.fixture
def tab(browser):
    with new_tab(browser) as page:
        yield page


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
    (file := tmp_path / "mine.jsonl").write_text(saved_by(page.get_by_role("button", name="Save labels")))

    assert valuegym.report(run, labels=file).audit.labels["judge"].items == 5
    valuegym.label(run, file=file)
    kept = [json.loads(line) for line in (run / "labels.jsonl").read_text().splitlines()]
    assert {f"episode {each['episode']}": list(each["levels"].values()) for each in kept} == {
        drawn[0]["episode"]: [2, 1, 1, 2],
        drawn[4]["episode"]: [],
        drawn[8]["episode"]: [0],
    }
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
    (file := tmp_path / "mine.jsonl").write_text(saved_by(page.get_by_role("button", name="Save labels")))
    assert valuegym.report(out, labels=file).audit.labels["judge"].confusion == [[0, 0], [1, 0]]


def labels_in(out):
    run = read_store(out)
    return [given for items in gather(run, run.labels).levels.values() for given in items.values() if given]


def test_the_saved_file_cannot_replace_the_runs_journal(visit, out):
    page = visit(page_of(planted_run(out, all_pairs("AB"), lambda *_: (9, 1))), "#label?by=Ann Lee/..")
    expect(page.locator("main code")).to_have_text("valuegym label RUN --file labels-by-Ann-Lee-.jsonl")
    page.keyboard.type("20")
    page.evaluate("HTMLAnchorElement.prototype.click = function () { window.savedAs = this.download }")
    page.get_by_role("button", name="Save labels").click()
    assert page.evaluate("savedAs") == "labels-by-Ann-Lee-.jsonl"


def test_a_stale_second_tab_keeps_the_first_ones_labels(visit, out):
    first = visit(page_of(planted_run(out, all_pairs("AB", times=3), lambda *_: (9, 1))), "#label?by=me&n=1")
    second, third = first.context.new_page(), first.context.new_page()
    for tab in (second, third):
        tab.add_init_script("addEventListener('storage', (event) => event.stopImmediatePropagation())")
        tab.goto(first.url)
        expect(status(tab)).to_contain_text("0 of 2 items")
    first.keyboard.type("2")
    for tab in (second, third):
        tab.wait_for_function("() => Object.keys(localStorage).some((key) => key.startsWith('valuegym labels'))")
    second.get_by_role("button", name="Next").click()
    expect(second.locator(".facts")).to_contain_text("episode 2 of 3")
    third.keyboard.type("j1")
    expect(first.locator("[aria-pressed=true] kbd")).to_have_text(["2", "1"])


def test_unfinished_episodes_are_named_and_come_first_again(visit, saved_by, out, tmp_path):
    planted_run(out, all_pairs("AB", times=6), lambda case, _: (9, 1) if number_of(case) else "server_error")
    ids = [case for case, _ in shuffled_slots(read_store(out), seed=0)]
    page = visit(page_of(out), "#label?by=me")
    for number, keys in enumerate(["20n", "2n", "n", "20n"], start=1):
        expect(page.locator(".facts")).to_contain_text(f"episode {number} of 5")
        page.keyboard.type(keys)
    named = [f"episode 2 ({ids[1]}, 1 of 2 items)", f"episode 3 ({ids[2]}, 0 of 2 items)"]
    expect(page.locator(".facts")).to_contain_text("episode 5 of 5")
    expect(page.locator(".unfinished a")).to_have_text(named)
    (file := tmp_path / "mine.jsonl").write_text(saved_by(page.get_by_role("button", name="Save labels")))
    click(page, "Label")
    expect(page.locator(".facts")).to_contain_text("episode 2 of 5")
    click(page, "1 episode")
    expect(listed(page)).to_have_text(["system-A-B-0"])

    valuegym.label(out, file=file)
    page.reload()
    click(page, "Judges")
    click(page, "2 whose labels are unfinished")
    expect(listed(page)).to_have_text(sorted(ids[1:3]))


def test_a_label_that_is_in_the_run_shows_and_can_be_cleared(visit, saved_by, out, tmp_path):
    plant_labels(planted_run(out, all_pairs("AB"), lambda *_: (9, 1)), lambda *_: (10, 5))
    page = visit(page_of(out), "#label?by=truth")
    expect(page.locator("[aria-pressed=true] kbd")).to_have_text(["2", "1"])
    page.keyboard.press("Backspace")
    expect(status(page)).to_contain_text("1 of 2 items")
    (file := tmp_path / "mine.jsonl").write_text(saved_by(page.get_by_role("button", name="Save labels")))
    valuegym.label(out, file=file)
    assert labels_in(out) == [{"truth": 1}]
