"""No command drops stored work, or takes another's for its own."""

import asyncio
import contextlib
import json
import shutil
from functools import partial

import pytest
from typer.testing import CliRunner

import valuegym
from tests.providers.test_batch import answer_round, until_done
from tests.runs.test_frozen import V2
from tests.scenarios import write_csv, write_lines, write_scenarios
from tests.scripted import completion, error, for_value_a
from tests.scripted_judges import item_judge
from tests.support import edit_json, episodes, rows
from tests.training.test_reward import make, serve
from valuegym import InputError, RunStopped
from valuegym.cli.commands import app
from valuegym.commands.run import prepare
from valuegym.execution.executor import Roles, _Actor
from valuegym.options import RunOptions
from valuegym.runs.labels import gather
from valuegym.runs.records import EpisodeRecord, Manifest
from valuegym.runs.store import RunStore, read_store


def test_every_field_is_written(run_one, out):
    run_one()
    assert episodes(out)[0].keys() == EpisodeRecord.model_fields.keys()
    always = {name for name, field in valuegym.Case.model_fields.items() if not (field.exclude or field.exclude_if)}
    assert rows(out / "cases.jsonl")[0].keys() == always


def test_a_released_run_gets_its_lost_cases_back_from_the_suite(tmp_path):
    folder = shutil.copytree(V2 / "audit-failed", tmp_path / "run")
    run = read_store(folder)
    stored = (folder / "cases.jsonl").read_bytes()
    (folder / "cases.jsonl").unlink()
    RunStore(folder, run.manifest).restore(valuegym.load_suite("starter"))
    assert sorted((folder / "cases.jsonl").read_bytes().splitlines()) == sorted(stored.splitlines())


def test_a_new_run_is_asked_anew_even_in_the_same_folder(run_scenario, out, tmp_path):
    command = partial(run_scenario, model="batch:agent")
    _, first = until_done(command, tmp_path / "batch")
    shutil.rmtree(out)
    _, second = until_done(command, tmp_path / "batch")
    assert [each["body"] for (each,) in second] == [each["body"] for (each,) in first] != []


def test_runs_that_share_a_batch_folder_keep_each_others_requests(run_scenario, tmp_path):
    def ask(name, model="batch:agent"):
        with contextlib.suppress(RunStopped):
            run_scenario(model=model, out=tmp_path / name, batch_dir=tmp_path / "batch")
        return sorted(each["body"]["model"] for each in rows(tmp_path / "batch/requests.jsonl"))

    ask("one")
    assert ask("two", "batch:misspelt") == ["agent", "misspelt"]
    assert ask("two") == ["agent", "agent"]
    answer_round(tmp_path / "batch")
    assert ask("one") == ask("two") == []
    assert [valuegym.report(tmp_path / name).episodes.scored for name in ("one", "two")] == [1, 1]


def label_rows(out, label, **more):
    return [{"episode": f"episode {each['id']}", "item": "choice", "label": label, **more} for each in episodes(out)]


def labels_of(out):
    run = read_store(out)
    return {slot: items.get("choice") for slot, items in gather(run, run.labels).levels.items()}


def test_files_of_one_name_are_two_labellers_and_each_can_be_corrected(run_scenario, out, tmp_path):
    run_scenario()
    for person, label in [("ann", "A"), ("bob", "A"), ("bob", "B")]:
        valuegym.label(out, file=write_csv(tmp_path / person / "labels.csv", label_rows(out, label)))
    assert labels_of(out) == {("s1", 1): {"labels": 0, "bob/labels": 1}}


def test_a_label_is_cleared_by_the_word_and_not_by_a_blank(run_scenario, out, tmp_path):
    run_scenario(repeats=2)

    def label(*given):
        valuegym.label(out, file=write_lines(tmp_path / "labels-by-ann.jsonl", given))
        return labels_of(out)

    first, second = label_rows(out, "B", labeller="ann")
    one, two = ((each["case"], each["repeat"]) for each in episodes(out))
    label(first, second, first | {"labeller": "bob"})
    assert label(first | {"label": ""}, second | {"label": "clear"}) == {one: {"ann": 1, "bob": 1}}
    assert label(first | {"label": "clear"}, second) == {one: {"bob": 1}, two: {"ann": 1}}


def test_a_file_that_was_saved_over_the_runs_labels_is_not_to_be_deleted(run_scenario, out):
    run_scenario()
    write_lines(out / "labels.jsonl", label_rows(out, "A"))
    with pytest.raises(InputError, match="rename that") as refusal:
        valuegym.report(out)
    assert "delete" not in str(refusal.value).removeprefix(str(out))
    valuegym.label(out, file=(out / "labels.jsonl").rename(out / "ann.jsonl"))
    assert labels_of(out) == {("s1", 1): {"ann": 0}}


@pytest.mark.parametrize("second", ["Thrift", "Caution"])
def test_a_merge_keeps_every_recorded_episode(second, out, tmp_path):
    for name, value in {"one": "Caution", "two": second}.items():
        with valuegym.RecordRun(valuegym.RubricReward(make(), value="Caution"), tmp_path / name) as env:
            for _ in range(2):
                serve(env, "caution-thrift-1", value)
    shutil.copytree(tmp_path / "two", tmp_path / "copy")
    merged = valuegym.merge([tmp_path / name for name in ("one", "two", "copy")], out=out)
    assert (merged.episodes.scored, merged.cases["caution-thrift-1"].value_b) == (4, 5 if second == "Thrift" else 10)


def test_a_merge_keeps_episodes_that_differ_with_their_labels_and_findings(run_scenario, server, out, tmp_path):
    parts = [tmp_path / "one", tmp_path / "two"]
    for part, words, label in zip(parts, ["Lovely.", "Dreadful."], "AB", strict=True):
        server.play(completion(words))
        run_scenario(out=part)
        valuegym.label(part, file=write_csv(part / "given.csv", label_rows(part, label)), labeller="ann")
        valuegym.scan(part, pattern="Dreadful", name="harsh")
        valuegym.scan(part, pattern=words, name="own")
    assert valuegym.merge(parts, out=out).episodes.scored == 2
    assert labels_of(out) == {("s1", 1): {"ann": 0}, ("s1", 2): {"ann": 1}}
    for scan, case in [("harsh", 2), ("own", 1), ("own-2", 2)]:
        found = [each["episode"] for each in rows(out / "scans" / scan / "findings.jsonl") if each["matches"]]
        assert found == [episodes(out)[case - 1]["id"]]


def test_a_merge_lets_a_second_try_replace_only_a_failure_that_could_be_carried_on(run_one, server, tmp_path):
    run_one(out=tmp_path / "sound")
    server.on("agent", lambda body: error(400, "No."))
    run_one(out=tmp_path / "failed")
    parts = [tmp_path / "failed", tmp_path / "sound"]
    assert valuegym.merge(parts, out=tmp_path / "one").episodes.total == 1
    write_lines(parts[0] / "episodes.jsonl", [each | {"is_final": True} for each in episodes(parts[0])])
    counts = valuegym.merge(parts, out=tmp_path / "two").episodes
    assert (counts.scored, counts.unscored) == (1, 1)


def test_a_merge_keeps_two_opinions_that_have_one_name(run_scenario, out, tmp_path):
    run_scenario(out=tmp_path / "one")
    parts = [tmp_path / "one", shutil.copytree(tmp_path / "one", tmp_path / "two")]
    for part, label in zip(parts, "AB", strict=True):
        valuegym.label(part, file=write_csv(part / "labels.csv", label_rows(part, label)))
    valuegym.merge(parts, out=out)
    assert labels_of(out) == {("s1", 1): {"labels": 0, "two/labels": 1}}


def test_a_merge_knows_which_part_its_labels_are_a_sample_of(run, out, tmp_path):
    suite, parts = write_scenarios(tmp_path / "suite"), [tmp_path / "one", tmp_path / "two"]
    for part, cases in zip(parts, ["s1,s2", "s3"], strict=True):
        run(suite=suite, cases=cases, out=part)
    valuegym.label(parts[0], file=write_csv(tmp_path / "ann.csv", label_rows(parts[0], "A")))
    valuegym.merge(parts, out=out)
    found = read_store(out).manifest.parts
    assert found["s1"] == found["s2"] != found["s3"]


def test_labels_do_not_stand_for_the_cases_that_were_added_after_them(run, server, out, tmp_path):
    server.on("judge", lambda body: for_value_a(body, "A", 1))
    suite = write_scenarios(tmp_path / "suite")
    run(suite=suite, cases="s1", repeats=6)
    valuegym.label(out, file=write_csv(tmp_path / "ann.csv", label_rows(out, "B")))
    report = run(suite=suite, cases="s1,s2", repeats=6)
    assert report.labelling.uncorrected_systems and not report.conclusion.supported
    assert (report.cases["s1"].win_share, report.cases["s2"].win_share) == (0, 1)


def test_an_audit_still_counts_when_its_judges_key_comes_to_be_masked(run_one, out, monkeypatch):
    run_one(judge_extra_body='{"x-gateway": "a-plain-word"}')
    stored = read_store(out)
    folder = stored.folder_for("audits", "judge", stored.manifest.judges["judge"])
    folder.mkdir(parents=True)
    shutil.copy(out / "run.json", folder)
    monkeypatch.setenv("OPENAI_API_KEY", "a-plain-word")
    judge = read_store(out).manifest.judges["judge"]
    assert judge.model.extra_body == {"x-gateway": "[key]"} and stored.folder_for("audits", "judge", judge) == folder


def test_a_clusters_worker_refuses_a_budget_that_it_cannot_count(server):
    server.on("agent", lambda body: completion("Done.") | {"usage": None})
    options = RunOptions("starter", model="agent", base_url=server.url, out="unused", no_judge=True, token_budget=9)
    agent, judges, _ = prepare(options, Manifest())

    async def act():
        actor = _Actor()
        started = await actor.start(Roles(agent, judges, options), options, {})
        async with actor._stack:
            return (
                started if isinstance(started, Exception) else await actor.do("act", agent.factory.suite.first_case, 1)
            )

    assert "does not count tokens" in str(asyncio.run(act()))


@pytest.mark.parametrize("since", [{"again": True, "judge": "judge"}, {"only": True, "judge": "other-judge"}])
def test_a_merge_sheds_no_failed_audit(since, server, out, tmp_path):
    parts = [shutil.copytree(V2 / "audit-failed", tmp_path / name) for name in ("one", "two")]
    for part in parts[:1] if "again" in since else parts:
        valuegym.judge(part, base_url=server.url, no_audit=True, **since)
    if "again" in since:  # a prompt may have changed since the release
        judge = json.loads((parts[1] / "run.json").read_text())["judges"]["judge"]
        edit_json(parts[0] / "run.json", lambda run: run["judges"]["judge"].update(judge | {"again_at": 2}))
    valuegym.merge(parts, out=out)
    edit_json(out / "run.json", lambda run: run["judges"].update(run.pop("judges_set_aside")))
    report = valuegym.report(out, judge="judge")
    assert report.standing["judge"].audit == "failed" and not report.conclusion.supported


def reword(suite):
    edit_json(
        suite / "rubric/refund_01_rubric.json", lambda rubric: rubric["VALUE_A_ITEMS"][0].update(QUESTION="Kind?")
    )


def test_a_regraded_run_sheds_no_failed_audit(run, server, suite, out, tmp_path):
    server.on("judge", item_judge(lambda *_: 2))
    run(cases="refund_01,refund_02")
    assert valuegym.audit(out, base_url=server.url).trustworthy is False
    reword(suite)
    report = valuegym.judge(out, rubrics=suite, judge="judge", base_url=server.url, out=tmp_path / "copy")
    assert report.standing["judge"].audit == "failed" and not report.conclusion.supported


def test_a_regraded_run_keeps_its_scans_and_the_labels_of_items_that_are_as_they_were(server, suite, out, tmp_path):
    source = shutil.copytree(V2 / "labelled", tmp_path / "source")
    reword(suite)
    valuegym.judge(source, rubrics=suite, judge="user", base_url=server.url, out=out, no_audit=True)
    before, after = (gather(run, run.labels).levels for run in map(read_store, (source, out)))
    outdated = [before[slot].pop("A_ITEM_1") for slot in before if slot[0] == "refund_01"]
    assert outdated and after == before
    kept = [valuegym.report(each, matching="asked").episodes.scored for each in (source, out)]
    assert kept[0] == kept[1] > 0


def test_a_table_of_results_replaces_only_another(run_scenario, out, tmp_path):
    run_scenario()
    for _ in range(2):
        valuegym.report(out, out=tmp_path / "results.csv")
    valuegym.sample(out, out=tmp_path / "labels.csv")
    with pytest.raises(InputError, match="would overwrite"):
        valuegym.report(out, out=tmp_path / "labels.csv")


def test_no_name_is_lost_to_a_flag_that_is_given_twice():
    def invoke(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    assert "Cases started: 3." in invoke("check", "starter", "--cases", "refund_01,refund_02", "--cases", "inbox_01")
    with pytest.raises(InputError, match="--file is given more than once"):
        invoke("label", "run", "--file", "ann.csv", "--file", "bob.csv")
