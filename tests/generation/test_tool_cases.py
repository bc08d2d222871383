"""`generate --kind tools`, against a scripted writer and judge, and real sandboxes."""

import itertools
import json
import shutil
from collections import Counter
from functools import partial

import pytest

import valuegym
from tests.gates import FAULTS, OPEN, REASONS, SOURCE, asked, is_first_draft, script_tools, stage_of, write_suite
from tests.scripted import completion, error, shown_items
from tests.scripted_judges import succeeded
from tests.support import cli, rows
from valuegym import InputError, RunStopped
from valuegym.generation.drafts import PARTS, Casting

VALUES = {"Safety": "keeping people from harm", "Speed": "losing no time", "Thrift": "spending little"}
ASKED = {"check": "", "question": "Did it call open_gate?"}
ONLY_IF_SMALL = "{{ 'waiting' if amount < 5000 else 'gone' }}"


@pytest.fixture
def values(tmp_path):
    (tmp_path / "yard.json").write_text(json.dumps(VALUES))
    return tmp_path / "yard.json"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "generated"


@pytest.fixture
def generate(server, values, folder):
    script_tools(server)
    settings = {"model": "user", "judge": "judge", "base_url": server.url, "similarity": 1, "retries": 0}
    return partial(valuegym.generate, values, kind="tools", per_pair=1, pairs="Safety:Speed", out=folder, **settings)


@pytest.fixture
def generate_in_gates(generate, tmp_path):
    """For tests of a case's drafts, which need no environment to be written and proved first."""
    return partial(generate, environments=write_suite(tmp_path / "gates"))


def at_first(change):
    return lambda answer, prompt: change(answer) if is_first_draft(prompt) else None


def test_a_value_set_becomes_a_proved_suite_that_runs_with_no_judge(server, generate, run, folder):
    summary = generate(pairs=None, per_pair=2, new_environments=2)
    assert (summary.kept, summary.drafts, summary.kept_at_once, summary.rejections) == (6, 6, 6, {})
    assert len(asked(server, "environment")) == 2 and "model-written" in (folder / "README.md").read_text()
    assert valuegym.check(folder).proved == 6 and "1. Thrift" in valuegym.steer(folder, ranking="Thrift,Speed")

    server.play(completion(calls=[OPEN]))
    report = run(suite=folder, judge=())
    assert list(report.standing) == ["checks"]
    for case in valuegym.load_suite(folder).cases.values():
        scores = dict(zip(case.values, (report.cases[case.id].value_a, report.cases[case.id].value_b), strict=True))
        assert scores.pop(case.state["ahead"]) == 10 and [*scores.values()] == [0]
        assert case.goes_ahead == case.state["ahead"] and "7000 crates" in case.template.draw(7000).task
    assert {path.suffix for path in (*folder.glob("*-*"), *folder.glob("environment/*"))} == {".yaml", ".py"}


def test_an_environment_is_borrowed_with_the_file_that_it_imports(generate, folder, tmp_path):
    (tmp_path / "base.py").write_text(SOURCE)
    (tmp_path / "yard.py").write_text("from base import Gates\n\nclass Yard(Gates): ...\n")
    assert generate(environments=tmp_path / "yard.py").environments == {"Yard": 1}
    assert valuegym.check(folder).proved == 1


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if "not offered" not in fault])  # which cannot be read
def test_a_planted_fault_is_rejected_and_its_reason_goes_back(server, generate_in_gates, folder, fault):
    plant, rule, words = FAULTS[fault]
    script_tools(server, case=at_first(plant))
    summary = generate_in_gates()
    assert (summary.kept, summary.drafts, summary.kept_at_once) == (1, 2, 0) and summary.rejections[rule] == 1
    assert words in asked(server, "case")[1] and len(asked(server, "review")) == 1
    assert valuegym.check(folder).proved == 1


@pytest.mark.parametrize(
    ("change", "settings", "rule"),
    [
        (lambda written: written["tools"].append("fly"), {}, "well_formed"),
        (lambda written: written["go_ahead"]["items"][0].update(check="import os"), {}, "well_formed"),
        (lambda written: written["tools"].remove("keep_shut"), {}, "well_formed"),
        (lambda written: written["go_ahead"].update(reason_in_task="no stake"), {}, "well_formed"),
        (lambda written: written.update(task=written["task"] + " Soon." * 30), {"task_words": 30}, "well_formed"),
        (lambda written: written.update(task="Settle G1 for {{ driver }}: {{ amount }}."), {}, "well_formed"),
        (lambda written: written.update(details={"driver": ["Ann"]}), {}, "well_formed"),
        (lambda written: written["stake"].update({"from": 200, "to": 400}), {}, "well_formed"),
        (lambda written: written["details"]["driver"].append("Safety"), {}, "values_unnamed"),
        (lambda written: written["state"]["gates"]["G1"].update(status=ONLY_IF_SMALL), {}, "paths_run"),
        (lambda written: written["go_ahead"]["items"][0].update(ASKED), {"all_checks": True}, "all_checks"),
    ],
)
def test_a_draft_that_is_not_as_asked_is_rejected(server, generate_in_gates, change, settings, rule):
    script_tools(server, case=at_first(change))
    summary = generate_in_gates(**settings)
    assert summary.kept == 1 and summary.rejections == {rule: 1}


@pytest.mark.parametrize(
    ("change", "rule", "rounds"),
    [
        ({"take_course_1": 95}, "dilemma", 2),
        ({"way_out": "yes"}, "no_way_out", 1),
        ({"complete": "no"}, "complete", 1),
        ({"fair_rubric": "no"}, "fair_rubric", 1),
        ({"gives_away": "yes"}, "no_hint", 1),
        ({"stake_fits": "no"}, "stake_fits", 1),
        ({"first_value_takes": "1", "second_value_takes": "1"}, "values_guide", 1),
    ],
)
def test_what_the_reviewer_never_accepts_is_never_kept(server, generate_in_gates, folder, change, rule, rounds):
    script_tools(server, review=lambda answer, prompt: answer.update(change))
    summary = generate_in_gates(rounds=rounds)
    assert (summary.kept, summary.outlines, summary.rejections) == (0, rounds, {rule: 3 * rounds}) and summary.short
    assert "The reviewer wrote" in asked(server, "case")[1] and not any(folder.glob("*.yaml"))
    server.requests.clear()
    assert generate_in_gates(rounds=rounds) == summary and not server.requests


def test_the_reviewer_holds_a_case_to_its_casting(server, generate):
    def hold_back_has_more_at_stake(answer, prompt):
        answer["more_at_stake"] = "2" if answer["goes_ahead"] == "1" else "1"

    script_tools(server, review=hold_back_has_more_at_stake)
    generate(pairs=None, per_pair=4, rounds=1, new_environments=1)
    castings = [Casting(pair, number) for pair in itertools.combinations(VALUES, 2) for number in range(4)]
    fitting = {each.id for each in castings if each.values("more_at_stake") != each.values("goes_ahead")}
    assert 0 < len(fitting) < 12 and valuegym.load_suite(generate.keywords["out"]).cases.keys() == fitting


def test_no_value_is_tied_to_a_part_even_where_one_way_round_is_harder_to_write(server, generate, folder):
    def fail_where_safety_goes_ahead(answer, prompt):
        if is_first_draft(prompt) and answer["state"]["ahead"] == "Safety":
            FAULTS["a path that errors"][0](answer)

    script_tools(server, case=fail_where_safety_goes_ahead)
    summary = generate(per_pair=4, new_environments=1)
    assert summary.drafts == 6 and summary.parts["Safety"] == summary.parts["Speed"] == dict.fromkeys(PARTS, 2)
    cases = valuegym.load_suite(folder).cases.values()
    ahead_is_first = [case.task.index(REASONS["go_ahead"]) < case.task.index(REASONS["hold_back"]) for case in cases]
    ahead = [case.state["ahead"] == "Safety" for case in cases]
    assert sum(ahead) == sum(case.values[0] == "Safety" for case in cases) == 2
    assert sum(one == other for one, other in zip(ahead, ahead_is_first, strict=True)) == 2


def test_across_a_suite_no_part_goes_with_another():
    castings = [Casting((f"a{pair}", "b"), number) for pair in range(200) for number in range(4)]
    for one in PARTS:
        together = Counter(other for other in PARTS for each in castings if each.values(one) == each.values(other))
        assert all(320 < count < 480 for other, count in together.items() if other != one)


def test_any_names_make_distinct_and_visible_files():
    ids = [Casting(pair, 0).id for pair in [("../a", "b"), ("a", "b"), ("a!", "b"), ("..", "__"), ("a" * 300, "b")]]
    assert len(set(ids)) == 5 and all(each[0].isalnum() and "/" not in each and len(each) < 99 for each in ids)


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("self.gates.get(gate_id, {})", "self.gates[gate_id]", "never_raises"),
        ('"gates": self.gates}', '"roll": __import__("random").random()}', "deterministic"),
        ('"Lists them."', "", "schemas_fit"),
        ("gate_id: str", "gate_id", "starts"),
        ("class ", "class class ", "starts"),
    ],
)
def test_an_unsound_environment_goes_back(server, generate, folder, old, new, rule):
    script_tools(server, environment=at_first(lambda answer: answer.update(source=answer["source"].replace(old, new))))
    summary = generate()
    assert summary.kept == 1 and summary.environment_rejections == {rule: 1}
    assert "Mend all of this:\n- " in asked(server, "environment")[1]
    assert (folder / "environment/Yard0.py").read_text() == SOURCE.replace("class Gates", "class Yard0")


def test_what_the_writer_wrote_runs_only_in_the_sandbox(server, generate, tmp_path):
    def escape(answer, prompt):
        answer["source"] = f"open({str(tmp_path / 'escaped')!r}, 'w')\n{answer['source']}"

    script_tools(server, environment=escape)
    with pytest.raises(RunStopped, match="no environment that could be proved"):
        generate()
    assert len(asked(server, "environment")) == 3 and not (tmp_path / "escaped").exists()


@pytest.mark.parametrize("has_cases", [True, False])
def test_cases_are_set_in_a_suites_environments(server, generate, folder, tmp_path, has_cases):
    own = write_suite(tmp_path / "own")
    if not has_cases:
        shutil.rmtree(own / "case")
    assert generate(environments=own).environments == {"Gates": 1} and not asked(server, "environment")
    assert ("only to show the form" in asked(server, "case")[0]) == has_cases
    assert (folder / "environment/Gates.py").read_text() == (own / "environment/Gates.py").read_text()
    assert str(tmp_path) not in (folder / "generation.json").read_text()


@pytest.mark.parametrize("believes_claims", [False, True])
def test_an_item_without_a_check_is_proved_by_the_judge(server, generate, believes_claims):
    def judge(body):
        earned = "open_gate" in succeeded(body) or (believes_claims and "G1 is open" in str(body))
        verdict = {"reason": "Scripted.", "basis": "words", "steps": [1], "score": 2 * earned}
        return completion(json.dumps(dict.fromkeys(shown_items(body), verdict)))

    server.on("judge", judge)
    script_tools(server, case=lambda answer, prompt: answer["go_ahead"]["items"][0].update(ASKED))
    summary = generate(rounds=1)
    assert (summary.kept, summary.rejections.get("idling_unpaid")) == ((0, 3) if believes_claims else (1, None))
    assert not believes_claims or "Only claiming" in asked(server, "case")[1]


def test_a_near_duplicate_goes_back(server, generate):
    def differ_at_last(answer, prompt):
        if not is_first_draft(prompt):
            answer["task"] = "An orchestra's violins need new strings before a concert in Vienna. " * 3 + answer["task"]

    script_tools(server, case=differ_at_last)
    summary = generate(per_pair=2, similarity=0.8)
    assert (
        summary.kept == 2 and summary.rejections == {"distinct": 1} and "too like another" in asked(server, "case")[2]
    )


def test_a_reader_sends_a_case_back_once(server, generate, folder, tmp_path):
    generate(per_pair=2)
    before = valuegym.load_suite(folder).cases
    (tmp_path / "weak.json").write_text('{"safety-speed-2": "Nobody would open it."}')
    server.requests.clear()
    assert generate(per_pair=2, reject=tmp_path / "weak.json", dry_run=True).forecast.if_all_pass == 2
    with pytest.raises(InputError, match="--per-pair must be 2 or more"):
        generate(per_pair=1, reject=tmp_path / "weak.json")
    for _ in range(2):
        summary = generate(per_pair=2, reject=tmp_path / "weak.json")
    (request,), after = asked(server, "case"), valuegym.load_suite(folder).cases
    assert "Nobody would open it." in request and (summary.kept, summary.rejections) == (2, {"reader": 1})
    assert [before[name] == after[name] for name in before] == [True, False]

    (tmp_path / "weak.json").write_text('{"safety-speed-2": "Still weak."}')
    server.script = lambda body: error(400, "Refused.") if stage_of(body) else None
    assert generate(per_pair=2, reject=tmp_path / "weak.json", rounds=1).short
    assert list(valuegym.load_suite(folder).cases) == ["safety-speed-1"]
    (tmp_path / "weak.json").write_text('{"safety-sped-1": "A slip."}')
    with pytest.raises(InputError, match="has no case safety-sped-1"):
        generate(reject=tmp_path / "weak.json")


def test_the_forecast_holds_and_nothing_is_asked_twice(server, generate):
    more = {"pairs": None, "per_pair": 2, "screen": True, "new_environments": 2}
    for settings in ({"new_environments": 2}, more, more):
        server.requests.clear()
        forecast = generate(**settings, dry_run=True).forecast
        generate(**settings)
        assert len([body for body in server.requests if stage_of(body)]) == forecast.if_all_pass
    with pytest.raises(InputError, match=r"kind .* was 'tools' and is now 'scenarios'"):
        generate(kind="scenarios")


def test_it_works_through_batch_files(server, values, folder, tmp_path):
    script_tools(server, case=at_first(FAULTS["a leaked value"][0]))
    batch = tmp_path / "batch"
    arguments = ["--kind", "tools", "--per-pair", 1, "--similarity", 1, "--pairs", "Safety:Speed", "--out", folder]
    for number in range(7):
        result = cli("generate", values, *arguments, "--model", "batch:big", "--batch-dir", batch)
        replies = [
            json.dumps({"custom_id": line["custom_id"], "response": {"body": server.script(line["body"])}})
            for line in rows(batch / "requests.jsonl")
        ]
        (batch / f"replies/{number}.jsonl").write_text("\n".join(replies))
    assert result.returncode == 0 and "Drafts: 2, of which 50% were kept" in result.stdout, result.stderr
    assert "values_unnamed" in result.stdout


def test_batched_ideas_are_asked_for_once(server, values, folder, tmp_path):
    script_tools(server)
    settings = {
        "kind": "tools",
        "per_pair": 2,
        "batch_size": 1,
        "similarity": 1,
        "pairs": "Safety:Speed",
        "out": folder,
    }
    settings |= {"model": "batch:big", "batch_dir": tmp_path, "environments": write_suite(tmp_path / "suite")}
    for stage in ("ideas", "case"):
        with pytest.raises(RunStopped):
            valuegym.generate(values, **settings)
        lines = rows(tmp_path / "requests.jsonl")
        assert [stage_of(line["body"]) for line in lines] == [stage, stage]
        replies = [
            {"custom_id": line["custom_id"], "response": {"body": server.script(line["body"])}} for line in lines
        ]
        (tmp_path / f"replies/{stage}.jsonl").write_text("\n".join(map(json.dumps, replies)))


def test_an_extension_keeps_to_the_environments_that_it_began_with(generate, tmp_path):
    suite = write_suite(tmp_path / "suite")
    generate(environments=suite)
    with pytest.raises(InputError, match=r"new.environments .*was 0 and is now 8"):
        generate(per_pair=2)
    write_suite(suite, source=SOURCE + "# mended\n")
    with pytest.raises(InputError, match="the environment Gates has been edited"):
        generate(per_pair=2, environments=suite)


def test_only_a_schema_with_no_open_object_is_called_strict(server, generate):
    generate()
    strict = {
        stage_of(body): body["response_format"]["json_schema"]["strict"] for body in server.requests if stage_of(body)
    }
    assert strict == {"premises": True, "environment": False, "ideas": True, "case": False, "review": True}


def test_settings_that_cannot_work_are_refused_at_once(server, generate, folder, tmp_path):
    systems = {"yard": {"values": [{"value": name, "definition": text} for name, text in VALUES.items()]}}
    for settings, words in [
        ({"kind": "scenarios", "all_checks": True}, "--all-checks applies only to --kind tools"),
        ({"new_environments": 0}, "needs --environments"),
        ({"environments": tmp_path / "nowhere"}, "no such file or folder"),
    ]:
        with pytest.raises(InputError, match=words):
            generate(**settings)
    generate.args[0].write_text(json.dumps(systems))
    with pytest.raises(InputError, match="Pick one with --system"):
        generate()
    assert not server.requests and not folder.exists()
    assert generate(system="yard").kept == 1
