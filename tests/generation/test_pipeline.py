"""The stages of a generation, against the scripted server."""

import json
import re
from collections import Counter
from functools import partial

import pyarrow.parquet
import pytest

from tests.scripted import completion, error, ruling
from tests.scripted_generation import (
    KINDS,
    ONE_PAIR,
    VALUES,
    cache,
    half_unrealistic,
    kind_of,
    outlines,
    prompt_of,
    script,
    sent,
    table,
    verdict,
)
from tests.support import cli
from valuegym import InputError, RunStopped

pytest_plugins = ["tests.scripted_generation"]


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
        return ruling(body, action, rating)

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


@pytest.mark.parametrize("per_pair", [2, 4, 6, 20])
def test_no_value_is_tied_to_a_template(generate, folder, per_pair):
    generate(pairs=ONE_PAIR, per_pair=per_pair, rounds=1)
    first, second = (
        Counter(row["template"] for row in table(folder) if row["value1"] == value) for value in ("candour", "care")
    )
    assert first == second and (first.total(), len(first)) == (per_pair // 2, min(4, per_pair // 2))
    assert per_pair == 2 or {template.endswith("_mild") for template in first} == {True, False}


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
    drafts = iter(["See <ARTIFACT>a memo", "Hm, what would she say? Help!", "Help me, please."])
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
        ("artifact", lambda body: completion("<ARTIFACT>a memo</ARTIFACT>"), False),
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
    script(server, **{kind: lambda body: completion("No idea.") for kind in list(KINDS)[3:]})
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
