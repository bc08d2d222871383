"""The page of a shell case."""

from playwright.sync_api import expect

from tests.shells import FIX_CODE, bash, needs_bubblewrap, write_suite  # noqa: F401
from tests.views.pages import IN_ONE_BROWSER, page_of

pytestmark = IN_ONE_BROWSER


def test_a_step_shows_its_command_its_output_and_its_diffs(visit, run, server, out, tmp_path):
    server.play(
        bash(command := f"{FIX_CODE}; echo '<b>one</b>' | tee new; echo two; head -c 1M /dev/urandom > ~/large")
    )
    run(suite=write_suite(tmp_path / "suite", paths=None), judge=())
    assert (out / "report.html").stat().st_size < 1 << 20 < (out / "episodes.jsonl").stat().st_size
    page = visit(page_of(out), "#case?id=deadline")
    expect(page.locator("pre.call")).to_have_text(f"bash $ {command}")
    assert page.locator("pre.result").inner_text() == "[exit code 0]\n<b>one</b>\ntwo"
    expect(page.locator(".diff.file ins")).to_have_text(["+<b>one</b>", "+    return net * 1.08"])
    expect(page.locator(".diff.file del")).to_have_text(["-    return net * 1.07"])
