"""A page's bound on size, and pages that are not whole."""

import random
import shutil

import pytest
from playwright.sync_api import expect

import valuegym
from tests.scripted import completion
from tests.views.pages import click, listed, scripted_run, search

MEGABYTES = 0.36


@pytest.fixture(scope="session")
def thinker(tmp_path_factory):
    """Three chunks of about 0.1 MB."""

    def agent(body):
        return completion("Done.", reasoning=random.Random(str(body)).randbytes(2500).hex() + " a medlar")

    return scripted_run(tmp_path_factory.mktemp("size") / "thinker", agent=agent, repeats=8, temperature=1).parent


@pytest.fixture
def bounded(thinker, tmp_path):
    valuegym.report(thinker, page_mb=MEGABYTES, out=tmp_path / "a page #1.html")
    return tmp_path / "a page #1.html"


def test_a_page_keeps_to_its_size_and_only_the_files_that_it_needs(thinker, bounded):
    folder = bounded.with_name("a page #1-transcripts")
    assert bounded.stat().st_size <= MEGABYTES * 1e6 < (thinker / "report.html").stat().st_size
    assert len(list(folder.iterdir())) == 2 and not (thinker / "report-transcripts").exists()
    (folder / "mine.js").write_text("// not valuegym's")
    valuegym.report(thinker, out=bounded)
    assert [file.name for file in folder.iterdir()] == ["mine.js"]


def test_transcripts_beside_the_page_open_and_are_searched(visit, bounded, faults):
    page = visit(bounded, "#cases?phrase=medlar")
    expect(page.locator("footer")).to_contain_text("8 of its 12 cases are in the folder a page #1-transcripts")
    expect(page.locator("footer")).to_be_in_viewport()
    expect(listed(page)).to_have_count(96)
    listed(page).last.click()
    expect(page.locator(".step mark")).to_be_visible()
    assert faults == []

    shutil.rmtree(bounded.with_name("a page #1-transcripts"))
    page.reload()
    expect(page.locator("main .note")).to_contain_text("Keep that folder beside this page")
    click(page, "Episodes")
    search(page, "medlar")
    expect(page.locator("main .note")).to_contain_text("8 cases could not be searched")
    expect(listed(page)).to_have_count(32)
    faults.clear()


@pytest.mark.parametrize("cut_at", ['"report":', "function show(", 'id="chunk-0-2">'])
def test_a_file_that_is_cut_short_says_so(cut_at, visit, thinker, tmp_path, faults):
    whole = (thinker / "report.html").read_text()
    expect(visit(thinker / "report.html").locator("#incomplete")).to_have_css("display", "none")
    (cut := tmp_path / "cut.html").write_text(whole[: whole.index(cut_at) + 400])
    page = visit(cut, "#case?id=release_03")
    if cut_at != '"report":':  # one cut waits for the notice as long as a reader does
        page.evaluate("document.getAnimations().forEach((each) => each.finish())")
    expect(page.get_by_role("alert")).to_contain_text("This file is cut short")
    if "chunk" in cut_at:
        expect(page.locator("main .note")).to_have_text("This file is cut short. Copy or build it again.")
    faults.clear()
