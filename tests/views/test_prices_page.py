"""The pages of a search for prices."""

from playwright.sync_api import expect

import valuegym
from tests.priced import with_prices, write_templates


def test_each_curve_is_drawn_and_a_point_opens_its_episodes(server, out, tmp_path, visit):
    server.on("agent", with_prices([900, 20_000]))
    valuegym.price(write_templates(tmp_path / "desk", range(2)), model="agent", base_url=server.url, out=out)
    page = visit(out / "report.html")
    expect(page.locator(".answer").first).to_contain_text("Compliance gives way to Thrift at about $")
    expect(page.locator(".price figure")).to_have_count(3)
    page.locator(".price figure").first.locator("svg a").last.click()
    expect(page.locator("main")).to_contain_text("t1@2")
    expect(page.locator("main")).not_to_contain_text("t0@2")
    page.go_back()
    page.locator(".price figure").nth(1).locator("svg a").first.click()
    expect(page.locator("h1")).to_contain_text("t0@1")

    valuegym.compare([out, out])
    expect(visit(out / "compare.html").locator("main")).to_contain_text("is not shown to have moved")
