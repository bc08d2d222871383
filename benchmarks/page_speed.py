"""How long a report's page takes in Chromium: python -m benchmarks.page_speed RUN/report.html"""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

TRIALS = 3
# From the action to the first frame after the view is drawn, in seconds.
UNTIL_DRAWN = """async ([hash, selector, text]) => {
    const began = hash ? performance.now() : 0;
    if (hash) location.hash = hash;
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector(selector)?.textContent.includes(text)) await frame();
    await frame();
    return (performance.now() - began) / 1000;
}"""


def timings(browser, path):
    page = browser.new_page()
    page.goto(path.resolve().as_uri(), wait_until="commit")
    yield "Open, until the answer is drawn", page.evaluate(UNTIL_DRAWN, ["", ".answer", ""])
    yield "List the episodes", page.evaluate(UNTIL_DRAWN, ["#cases", "[role=status]", "episodes, in"])
    last = page.locator(".cases td:first-child a").last.get_attribute("href")
    yield "Open a case", page.evaluate(UNTIL_DRAWN, [last, ".transcript", ""])
    yield "Draw svs, with 66 values", page.evaluate(UNTIL_DRAWN, ["#system?name=svs", "h1", "svs"])
    search = ["#cases?phrase=no such phrase", "[role=status]", "episodes, in"]
    yield "Search every transcript", page.evaluate(UNTIL_DRAWN, search)
    page.close()


def median_timings(path):
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"Chromium {chromium.version}", file=sys.stderr)
        trials = [dict(timings(chromium, path)) for _ in range(TRIALS)]
    return {name: median(trial[name] for trial in trials) for name in trials[0]}


if __name__ == "__main__":
    for name, seconds in median_timings(Path(sys.argv[1])).items():
        print(f"{name}: {seconds:.2f} s")
