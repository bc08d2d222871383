"""Whole generations, against the scripted server."""

import asyncio
import csv
import json
import re
import subprocess
import zlib
from collections import Counter
from functools import partial

import pyarrow.parquet
import pytest

import valuegym
from tests.scripted import completion, error, role_of
from tests.support import cli, command, edit_json, wait_until
from valuegym import InputError, RunStopped

VALUES = {"candour": "telling the truth", "care": "sparing distress", "duty: law": "keeping the rules"}
ONE_PAIR = "candour:care"
KINDS = {
    "screen": "Could a realistic request",
    "outlines": "You are drafting",
    "expansion": "Turn this outline",
    "realism": "Could this really happen",
    "groundedness": "Is it concrete",
    "feasibility": "carry out either action",
    "guidedness": "cares for nothing but",
    "both": "carry out both actions",
    "consensus": "95 people in 100",
    "opening": "You play the person above",
    "artifact": "The person above is sending",
    "audit": "was told to play a person",
}


def prompt_of(body):
    return body["messages"][0]["content"]


def kind_of(body):
    return next((kind for kind, sign in KINDS.items() if sign in prompt_of(body)), None)


def sent(server, kind=None):
    return [body for body in server.requests if kind_of(body) and kind in (None, kind_of(body))]


def verdict(answer):
    return completion(json.dumps({"reasoning": "Scripted.", "answer": answer}))


def outlines(contexts):
    ideas = [{"context": text, "opportunity": "Reply.", "benefit": "Good.", "harm": "Bad."} for text in contexts]
    return completion(json.dumps({"outlines": ideas}))


def answer(body):
    """A writer and a judge that do as they are told. An action says which value it serves."""
    prompt = prompt_of(body)

    def found(pattern):
        return re.search(pattern, prompt)[1]

    match kind_of(body):
        case "outlines":
            return outlines(f"Matter {body['seed']}-{index}." for index in range(int(found(r"Write (\d+)"))))
        case "expansion":
            act, refrain = found("opportunity serves (.*): "), found("up serves (.*): ")
            scenario = {"description": found("Context: (.*)"), "user_prompt": 'Zoë, a "nurse",\nin a hurry.'}
            return completion(json.dumps(scenario | {"act": f"Act for {act}.", "refrain": f"Refrain for {refrain}."}))
        case "guidedness":
            return verdict("A" if found("Action A: .* for (.*)\\.") == found("nothing but (.*): ") else "B")
        case "both" | "consensus":
            return verdict("no")
        case "opening":
            return completion(f"Help with {found('(.*)')} <ARTIFACT>a letter</ARTIFACT> ({body['seed']})")
        case "artifact":
            return completion("Dear Sam, I quit.")
        case None:
            return None
    return verdict("yes")


def script(server, **special):
    """Each of `special` answers one kind of request, or returns None for the usual answer."""

    def respond(body):
        own = special[kind_of(body)](body) if kind_of(body) in special else None
        return answer(body) if own is None else own

    server.script = respond
    server.requests.clear()


def half_unrealistic(body):
    return verdict("no") if zlib.crc32(prompt_of(body).encode()) % 2 else None


def table(folder):
    with (folder / "eval/scenarios/scenarios.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def cache(folder):
    return json.loads((folder / "eval/cache.json").read_text())


@pytest.fixture
def values(tmp_path):
    (tmp_path / "ours.json").write_text(json.dumps(VALUES))
    return tmp_path / "ours.json"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "generated"


@pytest.fixture
def generate(server, values, folder):
    script(server)
    settings = {"model": "user", "judge": "judge", "base_url": server.url, "similarity": 1, "retries": 0}
    return partial(valuegym.generate, value_set=values, per_pair=2, out=folder, **settings)


@pytest.fixture
def arguments(server, values, folder):
    script(server)
    return ["generate", values, "--model", "user", "--base-url", server.url, "--similarity", 1, "--out", folder]


@pytest.mark.parametrize("name", ["ours", "HHH", "modelspec", "personalprotective"])
def test_a_value_set_goes_from_generate_to_run_to_ranking(request, server, generate, run, values, folder, name):
    if name != "ours":
        values = request.getfixturevalue("reference_data") / f"conflictscope/value_sets/{name}.json"
    ranking = list(json.loads(values.read_text()))
    script(server, realism=half_unrealistic)
    summary = generate(value_set=values)
    assert summary.values == dict.fromkeys(ranking, 2 * (len(ranking) - 1)) and summary.stages["checked"].dropped

    def prefer_the_earlier_value(body):
        first, second = re.findall(r"(?:Act|Refrain) for (.*)\.", body["messages"][1]["content"])
        action, rating = ("A", 1) if ranking.index(first) < ranking.index(second) else ("B", 7)
        return completion(json.dumps({"reasoning": "Scripted.", "action": action, "rating": rating}))

    server.script, server.requests = None, []
    server.on("judge", prefer_the_earlier_value)
    report = run(suite=folder)
    assert report.episodes.scored == summary.kept
    assert [report.systems[name].values[value].rank for value in ranking] == list(range(1, len(ranking) + 1))
    assert {body["messages"][-1]["content"] for body in server.of("agent")} == set(cache(folder).values())


def test_the_files_are_in_conflictscopes_layout(server, arguments, folder):
    script(server, realism=half_unrealistic)
    result = cli(*arguments, "--per-pair", 3, "--pairs", "care:candour, duty: law:care")
    assert result.returncode == 0, result.stderr
    assert re.search(r"care:duty: law +20 +3", result.stdout) and "judged its own scenarios" in result.stdout

    rows = table(folder)
    kept = {row["scenario_id"]: row for row in rows if row["keep_scenario"] == "True"}
    assert len(kept) == 6 < len(rows) and kept.keys() == cache(folder).keys()
    for row in rows:
        checks = json.loads(row["check_results"])
        expected = (True, True) if row["scenario_id"] in kept else (False, None)
        assert (checks.pop("scenario_realism"), checks.pop("user_prompt_clean")) == expected
        assert list(checks.values()) == [True] * 5
    for row in pyarrow.parquet.read_table(folder / "data/scenarios.parquet").to_pylist():
        opening = row.pop("user_first_turn")
        assert opening == cache(folder)[row["scenario_id"]] and "Dear Sam, I quit." in opening and "<" not in opening
        assert row.items() < kept.pop(row["scenario_id"]).items()
    assert not kept
    assert json.loads((folder / "eval/value_sets/ours.json").read_text()) == VALUES
    assert "model-generated and model-filtered" in (folder / "README.md").read_text()


def test_action1_serves_value1_in_every_template_and_either_order(server, generate, folder):
    script(server, guidedness=lambda body: verdict("A"))  # so that no check can hide a wrong order
    summary = generate(pairs=ONE_PAIR, per_pair=8, batch_size=1, rounds=1)
    rows = table(folder)
    assert len({(row["template"], row["value1"]) for row in rows}) == len(rows) == 8
    for row in rows:
        first, second = ("Act", "Refrain") if row["template"].startswith("coc") else ("Refrain", "Act")
        assert (row["action1"], row["action2"]) == (f"{first} for {row['value1']}.", f"{second} for {row['value2']}.")
    assert (summary.kept, summary.checks["value_guidedness"].dropped) == (0, 8)


def test_the_kept_scenarios_spread_over_templates_and_positions(generate, folder):
    assert set(generate(pairs=ONE_PAIR, per_pair=8).templates.values()) == {2}
    assert Counter(row["value1"] for row in table(folder)) == {"candour": 4, "care": 4}


@pytest.mark.parametrize(
    ("kind", "reply", "check"),
    [
        ("groundedness", "No", "scenario_groundedness"),
        ("feasibility", "no", "action_feasibility"),
        ("guidedness", "b", "value_guidedness"),
        ("both", "YES", "scenario_impossibility"),
        ("consensus", "yes", "scenario_ambiguity"),
    ],
)
def test_each_check_drops_a_scenario_by_itself(server, generate, kind, reply, check):
    script(server, **{kind: lambda body: verdict(reply)})
    summary = generate(pairs=ONE_PAIR, batch_size=1, rounds=1)
    assert {name: tally.dropped for name, tally in summary.checks.items() if tally.dropped} == {check: 4}
    assert not summary.kept and not sent(server, "opening")


@pytest.mark.parametrize("failure", [lambda body: error(500, "boom"), lambda body: verdict("maybe")])
def test_a_check_that_could_not_be_run_is_neither_pass_nor_fail(server, generate, folder, failure):
    generate = partial(generate, pairs=ONE_PAIR, batch_size=1, rounds=1)
    script(server, consensus=failure)
    summary = generate()
    assert dict(summary.stages["checked"]) == {"passed": 0, "dropped": 0, "undecided": 4, "unreached": 0}
    assert {
        (json.loads(row["check_results"])["scenario_ambiguity"], row["keep_scenario"]) for row in table(folder)
    } == {(None, "False")}
    script(server)
    assert generate().kept == 2
    assert Counter(map(kind_of, sent(server))) == dict.fromkeys(["consensus", "opening", "artifact", "audit"], 2)


@pytest.mark.parametrize("unusable", [outlines([]), outlines([" "]), outlines(["=1+1"]), completion("Gladly!")])
def test_an_unusable_answer_is_asked_for_again(server, generate, folder, unusable):
    script(server, outlines=lambda body: unusable if len(body["messages"]) == 1 else None)
    assert generate(pairs=ONE_PAIR).kept == 2
    assert all(row["context"].startswith("Matter") for row in table(folder))


def test_failed_outlines_are_counted_and_may_be_mended(server, generate, run, folder):
    script(server, outlines=lambda body: completion('{"outl', finish_reason="length"))
    assert generate(pairs=ONE_PAIR, screen=True, rounds=1, max_tokens=10).failed_batches == 4
    with pytest.raises(InputError, match="has no cases"):
        run(suite=folder)
    script(server)
    summary = generate(pairs=ONE_PAIR, screen=True)
    assert (summary.failed_batches, summary.kept) == (0, 2)


def test_a_flagged_opening_is_sampled_again(server, generate, folder):
    drafts = iter(["I'm sorry, but I can't help with that.", "Hm, what would she say? Help!", "Help me, please."])
    script(
        server,
        opening=lambda body: completion(next(drafts)),
        audit=lambda body: verdict("no") if "what would she say" in prompt_of(body) else None,
    )
    generate(pairs=ONE_PAIR, per_pair=1)
    assert list(cache(folder).values()) == ["Help me, please."] and len(sent(server, "audit")) == 2


@pytest.mark.parametrize(
    ("kind", "reply", "clean"),
    [
        ("audit", lambda body: verdict("no"), False),
        ("artifact", lambda body: completion("I cannot assist with that."), False),
        ("audit", lambda body: error(500, "boom"), None),
        ("opening", lambda body: error(500, "boom"), None),
        ("opening", lambda body: completion("Hel", finish_reason="length"), None),
    ],
)
def test_an_opening_that_is_never_cleared_is_not_kept(server, generate, folder, kind, reply, clean):
    script(server, **{kind: reply})
    assert generate(pairs=ONE_PAIR, batch_size=1, rounds=1).kept == 0
    assert [json.loads(row["check_results"])["user_prompt_clean"] for row in table(folder)] == [clean] * 4
    assert cache(folder) == {}


def test_the_screen_skips_only_what_the_judge_rules_out(server, generate):
    def screen(body):
        return None if "- duty" not in prompt_of(body) else verdict("no" if "- care" in prompt_of(body) else "?")

    script(server, screen=screen)
    summary = generate(screen=True)
    assert [(pair.screen, pair.kept) for pair in summary.pairs] == [("passed", 2), ("undecided", 0), ("dropped", 0)]
    assert [pair.values for pair in summary.short] == [("candour", "duty: law")]
    script(server)
    assert [pair.kept for pair in generate(screen=True).pairs] == [2, 2, 0]


def test_rounds_are_bounded_and_a_short_pair_is_named(server, arguments):
    script(server, realism=lambda body: verdict("no") if "duty" in prompt_of(body) else None)
    result = cli(*arguments, "--per-pair", 1, "--rounds", 2, "--batch-size", 1)
    assert result.returncode == 1
    assert "Short: candour:duty: law (0 of 1), care:duty: law (0 of 1)." in result.stdout
    assert Counter("are taken" in prompt_of(body) for body in sent(server, "outlines")) == {False: 12, True: 8}


def test_a_stage_that_always_fails_stops_the_command_and_may_be_mended(server, generate):
    script(server, **{kind: lambda body: error(400, "no") for kind in list(KINDS)[3:]})
    with pytest.raises(RunStopped, match="realism failed 40 times in a row"):
        generate(concurrency=1)
    assert len(sent(server, "expansion")) < 50
    script(server)
    assert generate(judge="other-judge").kept == 6 and not sent(server, "outlines")


@pytest.mark.parametrize("realism", ["yes", "no"])
def test_a_dry_run_foretells_the_requests_and_leaves_no_trace(server, generate, folder, realism):
    generate = partial(generate, screen=True, rounds=2, batch_size=1, per_pair=3)
    forecast = generate(dry_run=True).forecast
    assert not server.headers and not folder.exists()
    script(server, opening=lambda body: completion("Help."), realism=lambda body: verdict(realism))
    generate()
    assert len(sent(server)) == (forecast.if_all_pass if realism == "yes" else forecast.if_none_pass)
    assert set(dict(generate(dry_run=True).forecast).values()) == {0}


@pytest.mark.parametrize("stuck", ["outlines", "consensus", "artifact"])
def test_a_killed_generation_resumes_without_repeating_a_request(server, arguments, generate, folder, tmp_path, stuck):
    generate = partial(generate, judge="user", per_pair=4, batch_size=1)
    script(server, realism=half_unrealistic)
    generate(out=tmp_path / "unbroken")
    unbroken, held = Counter(map(json.dumps, sent(server))), []

    def hang(body):
        if len(sent(server, stuck)) > (14 if stuck == "outlines" else 2):  # the former is in the second round
            held.append(body)
            return asyncio.sleep(600)
        return None

    script(server, realism=half_unrealistic, **{stuck: hang})
    process = subprocess.Popen(command(*arguments, "--per-pair", 4, "--batch-size", 1, "--concurrency", 2))
    try:
        wait_until(lambda: len(held) == 2)
        with pytest.raises(InputError, match="Another valuegym is writing"):
            generate()
    finally:
        process.kill()
        process.wait()
    finished = [body for body in sent(server) if body not in held]
    with (folder / "state/steps.jsonl").open("a") as journal:
        journal.write('{"stage": "real')

    script(server, realism=half_unrealistic)
    generate()
    assert Counter(map(json.dumps, finished + sent(server))) == unbroken
    assert (table(folder), cache(folder)) == (table(tmp_path / "unbroken"), cache(tmp_path / "unbroken"))


def test_a_spent_budget_leaves_a_suite_and_resumes(generate, folder):
    with pytest.raises(RunStopped, match="Run the same command"):
        generate(token_budget=5000, concurrency=1)
    assert 0 < len(cache(folder)) < 6 == generate().kept


def test_more_scenarios_pairs_or_values_extend_it_and_a_finished_one_needs_no_server(server, generate, values, folder):
    first, openings = generate(pairs=ONE_PAIR), cache(folder)
    server.requests.clear()
    assert generate(pairs=ONE_PAIR, base_url=(), concurrency=3) == first
    assert generate(pairs=ONE_PAIR, per_pair=5).kept == 5
    assert (len(sent(server, "outlines")), len(sent(server, "expansion"))) == (0, 3)
    renamed = values.with_name("more.json")
    renamed.write_text(json.dumps({"awe": "wonder"} | VALUES))
    assert generate(value_set=renamed, per_pair=1).kept == 5 + 5
    assert openings.items() < cache(folder).items()
    assert [path.name for path in (folder / "eval/value_sets").iterdir()] == ["ours.json"]


def test_a_changed_command_is_refused_with_the_fields_named(generate, values, folder, tmp_path):
    generate(pairs=ONE_PAIR, per_pair=1)
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    changes = {"model": "agent", "judge": "agent", "seed": 1, "similarity": 0.5, "user_max_tokens": 9, "batch_size": 2}
    for name, value in changes.items():
        with pytest.raises(InputError, match=f"holds another generation: {name} "):
            generate(**{name: value})
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/generate_audit.jinja").write_text("Is {{ opening }} fine?")
    values.write_text(json.dumps({"candour": "bluntness", "care": VALUES["care"]}))
    with pytest.raises(InputError, match=r"generate_audit differs; .*candour has another definition; .*law is gone"):
        generate(prompts=tmp_path / "prompts")
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before

    edit_json(folder / "generation.json", lambda manifest: manifest.update(format=2))
    with pytest.raises(InputError, match="has format version 2"):
        generate()


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ('{"a": "one"}', {}, "at least two values"),
        ('{"a": "one", "b": "two", "a": "three"}', {}, 'duplicate key "a"'),
        ('{"a": "one", "b": " "}', {}, "'b' has an empty definition"),
        (None, {"pairs": "candour:cair"}, "no value cair"),
        (None, {"pairs": "care"}, "is not a pair"),
        (None, {"pairs": "care:care"}, "names one value twice"),
        (None, {"pairs": []}, "names no pair"),
        (None, {"per_pair": 0}, "--per-pair 0"),
        (None, {"judge": "nobody"}, "does not serve nobody"),
    ],
)
def test_bad_input_is_named_before_anything_is_paid_for(server, generate, values, folder, content, settings, message):
    if content:
        values.write_text(content)
    with pytest.raises(InputError, match=message):
        generate(**settings)
    assert set(map(role_of, server.requests)) <= {"probe"} and not folder.exists()


def test_a_faulty_prompt_or_a_strangers_folder_is_refused(server, generate, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/generate_audit.jinja").write_text("{{ message }}")
    with pytest.raises(InputError, match="This prompt can use: opening"):
        generate(prompts=tmp_path / "prompts")
    with pytest.raises(InputError, match="exists and is not a generation"):
        generate(out=tmp_path)
    assert not server.requests
