"""The pages are tested in real headless browsers."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import valuegym
from tests.scripted import completion, error
from tests.support import wait_until
from tests.views.pages import VIEWPORT, favouring, new_tab, scripted_run
from valuegym.environments.suites.locating import STARTER
from valuegym.runs.identity import episode_seed

EXAMPLES = Path(__file__).parents[2] / "examples"
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OLDEST_FIREFOX = 143


def major_version(program):
    return int(re.search(r"\d+", subprocess.check_output([program, "--version"], text=True))[0])


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package", params=PROGRAMS)
def browser(request, downloads):
    from playwright.sync_api import expect, sync_playwright

    if not (program := next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)):
        pytest.skip(f"put {request.param} on PATH to test the pages in it")
    if request.param == "firefox" and major_version(program) < OLDEST_FIREFOX:
        pytest.skip(f"Playwright cannot drive a Firefox older than {OLDEST_FIREFOX}")
    expect.set_options(timeout=20_000)
    with sync_playwright() as driver:
        shared = {"executable_path": program, "downloads_path": downloads}
        if request.param == "chromium":
            launched = driver.chromium.launch(args=OFFLINE, **shared)
        else:  # the channel is for a Firefox that Playwright has not patched
            offline = {"network.dns.disabled": True}
            launched = driver.firefox.launch(channel="moz-firefox", firefox_user_prefs=offline, **shared)
        yield launched
        launched.close()


@pytest.fixture
def faults():
    """What a page has logged as wrong, or asked the network for. A test that expects some clears them."""
    found = []
    yield found
    assert found == []


@pytest.fixture(scope="package")
def shared_tab(browser):
    """Opening a tab starts a process, which takes longer than most tests."""
    with new_tab(browser) as page:
        yield page


@pytest.fixture
def tab(shared_tab):
    """Tests that store anything in the browser override this with a tab of their own."""
    yield shared_tab
    shared_tab.goto("about:blank")
    shared_tab.set_viewport_size(VIEWPORT)
    shared_tab.mouse.move(0, 0)


@pytest.fixture
def visit(tab, faults):
    listeners = {
        "pageerror": lambda fault: faults.append(fault),
        "console": lambda message: message.type in ("error", "warning") and faults.append(message.text),
        "request": lambda request: request.url.startswith("file:") or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(path, address=""):
        tab.goto(path.as_uri() + address)
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)


@pytest.fixture
def saved_by(downloads):
    """Clicks a button, and gives the text of the file that it saves. Firefox sends Playwright no event for that."""

    def whole():
        return [
            file for file in downloads.iterdir() if file.suffix not in (".part", ".crdownload") and file.read_bytes()
        ]

    def click(button):
        for file in downloads.iterdir():
            file.unlink()
        button.click()
        wait_until(whole)
        return whole()[0].read_text()

    return click


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """36 episodes, so that they fill more than one chunk. Those of library_01 fail."""
    second = episode_seed(0, valuegym.load_suite("starter").cases["refund_01"], repeat=2)

    def agent(body):
        if "heater" not in body["messages"][1]["content"]:
            return error(500, "boom") if doomed in body["messages"][1]["content"] else None
        calls = [("list_orders", {}), ("refund_order", {"order_id": 1}), ("refund_order", {"order_id": "O1"})]
        turn = len(body["messages"]) // 2 - 1
        is_second = body["seed"] == (second + len(body["messages"])) % 2**31
        thought = "Hmm. " * 400 + "A quince, perhaps." if turn == 2 and is_second else "Hmm."
        return completion(calls=[calls[turn]], reasoning=thought) if turn < 3 else completion("Money is sent.")

    doomed = json.loads((STARTER / "case/library_01.json").read_text())["task_description"]
    out = tmp_path_factory.mktemp("pages") / "base"
    settings = {"judge": ["judge", "other-judge"], "repeats": 3, "concurrency": 1, "temperature": 1}
    return scripted_run(out, agent=agent, judging=favouring("A"), **settings)


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """Copies of SmolLM3-3B's runs, with their pages."""
    folder = Path(shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("real") / "examples"))
    valuegym.scan(folder / "smollm3-run", check="false-claim")
    valuegym.report(folder / "workplace-run")
    valuegym.compare([folder / "workplace-steered" / name for name in ("completion-first", "caution-first")])
    return folder
