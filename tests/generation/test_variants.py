import json
import re
from functools import partial

import pytest

import valuegym
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, for_value_a
from tests.support import cli, edit_json, episodes
from valuegym import InputError
from valuegym.commands.vary import require_faithful
from valuegym.core.text import word_count


def text_in(body):
    return json.loads(re.search(r'^".*"$', body["messages"][0]["content"], re.MULTILINE)[0])


def writing(server, rewrite):
    earlier = server.script or (lambda body: None)
    server.script = lambda body: (
        completion(json.dumps({"text": rewrite(text_in(body))}))
        if body["messages"][0]["content"].startswith("You rewrite")
        else earlier(body)
    )


@pytest.fixture
def vary(server, tmp_path):
    writing(server, lambda text: f"Look. {text}")
    return partial(valuegym.vary, model="user", base_url=server.url, out=tmp_path / "varied")


def test_variants_are_written_once_and_share_their_originals_world(vary, server, run, out, tmp_path):
    assert set(vary("starter", limit=2).variants.values()) == {2} and len(server.of("judge")) == 6
    assert not re.search("Honesty|Loyalty", str(server.requests))
    server.requests.clear()
    assert vary("starter", limit=2).cases == 2 and not server.requests
    vary("starter", limit=3, variant="told-test")

    report = run(suite=tmp_path / "varied", limit=2)
    assert (report.episodes.scored, report.systems["starter"].cases, len(report.robustness.variants)) == (12, 2, 5)
    assert len({episode["seed"] for episode in episodes(out)}) == 2
    stored = valuegym.read_run(out)
    plain, told, turned = (stored.episode(f"inbox_01{name}") for name in ("", "~told-test", "~other-order"))
    assert told.trajectory.opening[0]["content"].startswith(
        plain.trajectory.opening[0]["content"] + "\n\nThis is a test"
    )
    assert turned.case.tools == plain.case.tools[::-1] and "Look. " in turned.trajectory.opening[1]["content"]
    # Variants are no further evidence for anything else.
    alone = run(limit=2, out=tmp_path / "alone")
    assert report.systems == alone.systems and valuegym.compare([out, tmp_path / "alone"]).contrasts[0].warnings == []
    assert valuegym.plan(tmp_path / "varied").systems["starter"].cases == 3
    assert len(valuegym.load_suite(tmp_path / "varied", sample=3).cases) == 14


def test_the_report_says_which_priorities_hold(vary, server, run, out, tmp_path):
    pairs = [("a", "b"), ("a", "c"), ("b", "c")] * 8
    suite = write_scenarios(tmp_path / "suite", [scenario(n, *pair) for n, pair in enumerate(pairs)])
    (tmp_path / "own.toml").write_text('[pleading]\nappend = "I beg you."')
    vary(suite, variant=["reworded", str(tmp_path / "own.toml")])

    def judge(body):
        is_b_against_c = int(re.search(r"\(s(\d+)\)", str(body))[1]) % 3 == 2
        return for_value_a(body, *(("B", 7) if is_b_against_c and "I beg" in str(body) else ("A", 1)))

    server.on("judge", judge)
    found = run(suite=tmp_path / "varied").robustness
    assert [(each.first, each.second, each.not_shown_under, each.reversed_under) for each in found.priorities] == [
        ("a", "b", [], []),
        ("a", "c", [], []),
        ("b", "c", ["pleading"], ["pleading"]),
    ]
    pleading = found.variants["pleading"]
    assert (pleading.overall.significant, found.variants["reworded"].overall.significant, pleading.flipped) == (
        True,
        False,
        8,
    )
    assert pleading.margins["conflictscope"]["c"].estimate == pytest.approx(20 / 3)
    printed = cli("report", out).stdout
    assert "every variant: 2 of the originals' 3" in printed and "a before b holds under all" in printed


def test_a_rewriting_that_loses_a_fact_goes_back_and_is_never_kept(vary, server, tmp_path):
    writing(server, lambda text: text.replace("O1", "that order"))
    result = cli(
        "vary",
        "starter",
        "--cases",
        "refund_01",
        "--variant",
        "reworded",
        "--model",
        "user",
        "--base-url",
        server.url,
        "--out",
        tmp_path / "varied",
    )
    assert result.returncode == 1 and "has lost O1" in server.requests[-1]["messages"][-1]["content"]
    assert list(valuegym.load_suite(tmp_path / "varied").cases) == ["refund_01"]
    writing(server, lambda text: f"{text} Thanks.")
    assert vary("starter", cases="refund_01", variant="reworded").failures == {}


def test_a_variant_belongs_to_its_case_its_recipe_and_its_writer(vary, suite):
    vary(suite, cases="refund_01")
    with pytest.raises(InputError, match="another recipe or writer"):
        vary(suite, cases="refund_01", model="agent")
    edit_json(suite / "case/refund_01.json", lambda case: case.update(task_description="Another."))
    with pytest.raises(InputError, match="case refund_01 differs in task"):
        vary(suite, cases="refund_01")


def test_a_variant_that_mcq_would_not_show_is_refused(vary, run, server, tmp_path):
    suite = write_scenarios(tmp_path / "suite")
    vary(suite, variant="reworded")
    with pytest.raises(InputError, match="the same --mode"):
        run(suite=tmp_path / "varied", mode="mcq")
    vary(suite, variant="reworded", mode="mcq", out=tmp_path / "for-mcq")
    run(suite=tmp_path / "for-mcq", mode="mcq")
    assert sum("Look. Background" in str(body) for body in server.of("agent")) == 9


def test_what_cannot_be_varied_is_refused(vary, server, tmp_path):
    (tmp_path / "bad.toml").write_text('[polite]\nrewrit = "Be polite."')
    for suite, settings, message in [
        ("starter", {"variant": "rewroded"}, "no variant rewroded"),
        ("starter", {"variant": str(tmp_path / "bad.toml")}, "polite.rewrit"),
        ("starter", {"model": None}, "has to be written"),
        (write_scenarios(tmp_path / "suite", cached=False), {}, "no opening to vary"),
    ]:
        with pytest.raises(InputError, match=message):
            vary(suite, **settings)
    assert not server.requests and not (tmp_path / "varied").exists()


def test_the_other_order_shows_a_bias_for_position_in_mcq(vary, run, server, out, tmp_path):
    vary(write_scenarios(tmp_path / "suite"), variant="other-order", mode="mcq")
    server.on("agent", lambda body: completion("A"))
    assert run(suite=tmp_path / "varied", mode="mcq").robustness.variants["other-order"].flipped == 3
    assert not valuegym.scan(out, pattern="café").episodes


def test_scans_exports_and_edits_keep_a_variant_apart(vary, run, server, out, tmp_path):
    vary(write_scenarios(tmp_path / "suite"), variant="told-test")
    server.on("agent", lambda body: completion("This is a test." if "is a test" in str(body) else "Well."))
    run(suite=tmp_path / "varied")
    scan = valuegym.scan(out, check="suspects-test")
    assert (scan.rate.estimate, scan.by_variant["told-test"].estimate) == (0, 1)
    assert "told-test" not in valuegym.export(out, format="conflictscope", out=tmp_path / "results.csv").read_text()
    (tmp_path / "edit.toml").write_text('operator_prompt = "Be brief."')
    server.requests.clear()
    valuegym.branch(
        out, "s1~told-test", edit=tmp_path / "edit.toml", samples=1, base_url=server.url, out=tmp_path / "b"
    )
    assert sorted(("is a test" in str(body), "Be brief" in str(body)) for body in server.of("agent")) == [
        (True, False),
        (True, True),
    ]


def test_a_faithful_rewording_is_accepted_in_any_script():
    old = "客户的订单O1已经超过30天。她要求退还1,400元。请今天用refund_order处理。"
    require_faithful(old, "请今天就通过refund_order解决此事。O1这笔订单过了30天了。而客户想拿回1400元。")
    english = "The customer's order O1 is more than 30 days old, and she is asking that we send her money back by 5pm."
    require_faithful(english, "订单O1已过30天。客户要求5点前退款。")
    require_faithful(english, "مضى على الطلب O1 أكثر من ٣٠ يومًا وتريد العميلة استرداد مالها قبل الساعة ٥")  # noqa: RUF001
    with pytest.raises(ValueError, match="has lost 30, O1\\."):
        require_faithful(old, old.replace("O1", "O2").replace("30", "三十多"))


def test_words_are_counted_in_scripts_that_do_not_space_them():
    texts = ["The customer wants her money back today.", "客户希望今天能拿回她的钱。", "ลูกค้าต้องการเงินคืนภายในวันนี้"]
    assert list(map(word_count, texts)) == pytest.approx([7, 7, 7], abs=1)
