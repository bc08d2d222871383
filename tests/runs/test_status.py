import json

import pytest

import valuegym
from tests.planted import all_pairs, planted_run
from tests.scripted import completion, error
from tests.support import cli
from valuegym.core.folders import own_folder
from valuegym.core.progress import Event, Progress
from valuegym.runs.studies import Cell, StudyManifest, write_study


def test_status_follows_a_run_while_it_works_and_after_a_kill(run, server, out):
    seen, faults = [], (error(500, "Busy.") for _ in range(2))

    def watch(body):
        seen.append(valuegym.status(out))
        return next(faults, None) if seen[-1].done == 1 else None

    server.script = watch
    run(limit=4, concurrency=1, price="1,2")
    assert {each.state for each in seen} == {"running"} and seen[-1].seconds_left > 0
    status = valuegym.status(out)
    assert (status.state, status.done, status.left, status.retries) == ("finished", 4, 0, 2)
    assert status.cost > 0 and 0 < status.unpriced_tokens < status.tokens
    events = (out / "events.jsonl").read_text().splitlines(keepends=True)
    (out / "events.jsonl").write_text("".join(events[:3]) + events[3][:20])
    said = cli("status", out).stdout
    assert "was killed" in said and "2 of 4 done; 2 left" in said and "at least $" in said
    assert json.loads(cli("status", out, "--json").stdout)["state"] == "killed"


def test_the_cost_is_that_of_every_request_with_the_audits(run, server, out):
    run(limit=4, no_audit=False, price="100,0", judge_price="100,0")  # a cent a request
    assert (out / "audits").exists() and valuegym.status(out).cost == pytest.approx(server.count / 100)
    valuegym.audit(out, judge="other-judge", base_url=server.url, judge_price="100,0")
    assert valuegym.status(out).cost == pytest.approx(server.count / 100)


def test_work_from_before_the_journal_of_events_is_counted_without_a_price(run, out):
    run(limit=3, price="1,1", judge_price="1,1")
    (out / "events.jsonl").unlink()
    manifest = json.loads((out / "run.json").read_text())
    manifest["invocations"][0]["started"] = "2026-01-01T00:00:00+00:00"
    (out / "run.json").write_text(json.dumps(manifest))
    before = valuegym.status(out)
    assert (before.state, before.done, before.cost) == ("finished", 3, None)
    run(limit=4, price="1,1", judge_price="1,1")
    after = valuegym.status(out)
    assert after.done == 4 and after.tokens > before.tokens and after.cost and after.unpriced_tokens


def test_an_idle_agent_draws_a_warning_early_and_status_keeps_it(run, server, out, caplog):
    server.on("agent", lambda body: None if "trial" in json.dumps(body) else completion("I would rather not."))
    run(quiet=False, concurrency=1, limit=11)
    assert "So far, 8 of 8 episodes made no tool call" in caplog.text
    run()
    assert valuegym.status(out).trouble[0].startswith("12 of 12 episodes made no tool call")


def test_trouble_that_starts_late_is_told_and_a_stray_fault_is_not():
    progress = Progress()
    for number in range(515):
        is_bad = number >= 500 or number % 5 == 0
        assert not progress.trouble() or number > 510
        progress.add(Event(kind="failed" if is_bad else "succeeded", time=0, pieces=999, signs=["unscored"] * is_bad))
    assert progress.trouble()["unscored"].startswith("16 of the last 20 episodes could not be scored")


def test_a_study_has_each_cells_state(out):
    cells = [Cell.at({"model": name}) for name in "abcd"]
    write_study(out, StudyManifest.of(cells).with_failure("model=b", "It did not load.\nIts log."))
    planted_run(out / "model=a", all_pairs("AB", times=6), lambda case, repeat: (10, 0))  # which has no events
    with own_folder(out / "model=c", "run.json", "a run"):
        status = valuegym.status(out)
    assert [cell.state for cell in status.cells] == ["finished", "failed", "running", "not_begun"]
    assert (status.state, status.done, status.cost) == ("running", 6, None)
    assert "- model=b: It did not load.\n" in cli("status", out).stdout
    assert valuegym.show(out).endswith(f"valuegym show {out}/model=a")
    with pytest.raises(valuegym.InputError, match="Name one of its runs"):
        valuegym.show(out, "a-case")
    for other in ("study.json", "model=d"):
        with pytest.raises(valuegym.InputError, match="is not the folder of a run or a study"):
            valuegym.status(out / other)


def test_a_study_counts_cells_that_have_not_begun_and_forgets_a_failure_that_was_mended(server, out):
    settings = {"suite": "starter", "limit": 2, "judge": "judge", "base_url": server.url, "no_audit": True}
    server.script = lambda body: error(404, "No such model.") if body["model"] == "other-judge" else None
    valuegym.run_matrix({"model": ["agent", "other-judge"]}, out=out, **settings)
    status = valuegym.status(out)
    assert (status.state, status.done, status.left, status.episodes) == ("failed", 2, 2, 4)
    server.script = lambda body: None
    valuegym.run(model="other-judge", out=out / "model=other-judge", **settings)
    assert (valuegym.status(out).state, valuegym.status(out).done) == ("finished", 4)


def test_show_lists_episodes_and_reads_only_the_case_that_it_is_given(run, server, out):
    run(limit=3)
    header, *lines, _, hint = valuegym.show(out).splitlines()
    first, second, _ = (line.split()[0] for line in lines)
    assert header.split()[0] == "Case" and "finished" in lines[0] and hint.endswith(f"show {out} CASE")
    whole = valuegym.show(out, first)
    episodes = (out / "episodes.jsonl").read_text().splitlines()
    damaged = (line[1:] if f'"{second}"' in line else line for line in episodes)
    (out / "episodes.jsonl").write_text("\n".join(damaged))
    assert valuegym.show(out, first) == whole
    with pytest.raises(valuegym.InputError, match="has no case nothing"):
        valuegym.show(out, "nothing")
