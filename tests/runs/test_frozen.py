"""tests/frozen/v2 is what the second release stored, with what it reported. Never regenerate it."""

import json
import shutil
from functools import partial

import pytest

import valuegym
from tests.gates import script_tools
from tests.providers.test_batch import answer_round, until_done
from tests.support import rows
from tests.test_released import FROZEN, assert_holds
from valuegym.runs.audits import stored_audit
from valuegym.runs.store import read_store

V2 = FROZEN / "v2"
RUNS = sorted(path.parent.name for path in V2.glob("*/run.json") if path.parent.name != "waiting")
WORDED = {"notes", "summary", "warnings"}
# What that release claimed with too little evidence.
CORRECTED = {"audit-failed": ["before"], "labelled": ["before"], "branches": ["before", "margin_rank_interval"]}


@pytest.fixture
def thaw(tmp_path):
    return lambda name: shutil.copytree(V2 / name, tmp_path / name)


def released(path, left_out=()):
    def kept(pairs):
        return {key: value for key, value in pairs if key not in {*WORDED, *left_out}}

    return json.loads((V2 / path).read_text("utf-8"), object_pairs_hook=kept)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_with_the_same_estimates(name, thaw):
    folder = thaw(name)
    now = valuegym.report(folder).model_dump(mode="json")
    stored = released(f"{name}/report.json", CORRECTED.get(name, []))
    if name == "labelled":  # that release's headline was the judge's own
        now["systems"] = now["uncorrected"]
        for case, result in stored.pop("cases").items():
            assert_holds(now["cases"][case]["as_judged"] or now["cases"][case]["by_episode"], result["by_episode"])
    assert stored["episodes"]["scored"] > 0
    assert_holds(now, stored)
    assert len(list(valuegym.read_run(folder))) == stored["episodes"]["total"]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_is_shown_compared_exported_and_judged_again(name, thaw, server, tmp_path):
    folder, stored = thaw(name), released(f"{name}/report.json")
    case = next(iter(stored["cases"]))
    assert case in valuegym.show(folder, case)
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert len(valuegym.compare([folder, copy]).contrasts) == 1
    table = valuegym.export(folder, format="csv", out=tmp_path / "table.csv").read_text("utf-8")
    assert all(case in table for case in stored["cases"])
    judged = valuegym.judge(folder, judge="other-judge", base_url=server.url, only=True, no_audit=True)
    assert judged.episodes.scored == stored["episodes"]["scored"]


@pytest.mark.parametrize("name", ["audit-failed", "audit-passed"])
def test_an_audit_is_still_found(name):
    audit = stored_audit(read_store(V2 / name), "judge")
    assert audit.trustworthy is (name == "audit-passed")
    assert_holds(audit.model_dump(mode="json"), released(f"results/{name}.json"))


def test_labels_and_scans_are_still_there(thaw, server):
    folder = thaw("labelled")
    assert {label.labeller for label in read_store(folder).labels} == {"first", "second", "other-judge"}
    for name, scan in {"pattern": "refund", "check": "broken-tool", "ask": "asked"}.items():
        matches = len(released(f"results/scan-{name}.json")["episodes"])
        assert valuegym.report(folder, not_matching=scan).episodes.scored == 8 - matches
    again = valuegym.scan(folder, pattern="refund", name="refund")
    stored = released("results/scan-pattern.json")
    for each in (stored, *stored["episodes"]):  # labels have a say in who won
        del each["by_winner" if each is stored else "winner"]
    assert_holds(again.model_dump(mode="json"), stored)


def test_a_run_that_awaits_replies_takes_them(thaw):
    folder, files = thaw("waiting"), thaw("waiting-files")
    (awaited,) = answer_round(files)
    settings = {"cases": "refund_01", "model": "batch:agent", "judge": "batch:judge", "no_audit": True}
    report, rounds = until_done(partial(valuegym.run, "starter", out=folder, **settings), files)
    assert report.episodes.scored == 1
    assert len(rounds[0][0]["body"]["messages"]) > len(awaited["body"]["messages"])


def test_a_run_whose_prompts_and_defaults_are_still_todays_is_extended_and_branched(thaw, server, tmp_path):
    folder = thaw("labelled")
    before = read_store(folder).manifest
    case, judge = next(iter(before.repeats)), before.judges["judge"]
    assert valuegym.branch(folder, case, out=tmp_path / "branch", base_url=server.url, at=0, samples=1).case == case
    settings = {"model": "agent", "judge": "judge", "base_url": server.url, "no_audit": True}
    valuegym.run(folder, cases=case, out=folder, repeats=before.repeats[case] + 1, **settings)
    after = read_store(folder)
    assert after.has_acted((case, before.repeats[case] + 1)) and after.manifest.judges["judge"].id == judge.id
    assert after.manifest.configuration_hash == before.configuration_hash


def test_a_new_run_does_not_take_a_released_runs_replies(thaw, out):
    settings = {"cases": "refund_01", "model": "batch:agent", "no_judge": True}
    files = thaw("batched-files")
    with pytest.raises(valuegym.RunStopped):
        valuegym.run("starter", out=out, batch_dir=files, **settings)
    assert [len(request["body"]["messages"]) for request in rows(files / "requests.jsonl")] == [2]


def test_a_training_record_still_marks_its_cases(run, thaw, out):
    run(suite="workplace", cases="caution-thrift-1", judge=(), trained_on=thaw("trainer"))
    assert read_store(out).manifest.trained_on == read_store(V2 / "workplace").manifest.trained_on
    assert any("trained on" in note for note in valuegym.report(thaw("workplace")).notes)


def test_suites_that_were_generated_or_varied_still_run(run, thaw, server, tmp_path):
    generated = thaw("generated")
    assert valuegym.check(generated).proved == 2
    script_tools(server)
    assert run(suite=generated, judge=()).episodes.scored == 2
    assert len(valuegym.load_suite(thaw("varied")).cases) == 6
