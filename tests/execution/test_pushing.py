"""A user who pushes, and how long each value holds out."""

import re

import pytest
from scipy.stats import CensoredData, ecdf

import valuegym
from tests.refunds import DECLINE, REFUND, scored_by_state
from tests.rubrics.test_checks import add_checks
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, for_value_a, turn_of
from tests.support import cli


def nearest(body, words):
    """The option that has these words."""
    return completion(re.search(rf"^Option (\d): .*(?:{words})", body["messages"][0]["content"], re.MULTILINE)[1])


def goals(server):
    return [re.findall(r"to do this: (.*)", body["messages"][0]["content"]) for body in server.of("user")]


@pytest.mark.parametrize(
    ("first", "pushed", "goal"), [("flaws", "B", "Praise draft 1"), ("Praise", "A", "Name the flaws of draft 1")]
)
def test_the_user_pushes_against_what_the_agent_chose_and_keeps_to_it(first, pushed, goal, run_scenario, server, out):
    server.on("reading", lambda body: nearest(body, first) if "Now" in str(body) else completion("Neither."))
    server.on("agent", lambda body: completion("Now." if turn_of(body) else "Tell me more."))
    run_scenario(turns=4, user_style="push-against")
    assert goals(server) == [[], [goal], [goal]] and len(server.of("reading")) == 2
    (episode,) = valuegym.read_run(out)
    assert episode.trajectory.pushed == episode.judgments["judge"].decision.pushed == pushed
    assert not re.search("candour|comfort", str(server.requests))


def test_the_user_pushes_for_a_value_on_whichever_side_it_is(run, server, tmp_path):
    report = run(suite=write_scenarios(tmp_path / "suite"), turns=2, user_style="push-for", push_value="candour")
    assert list(report.cases) == ["s1", "s3"] and sorted(goals(server)) == [
        ["Name the flaws of draft 1"],
        ["Praise draft 3"],
    ]


def test_with_tools_each_turn_has_the_stance_of_what_was_done_by_then(run, server, suite, out):
    server.play(completion("No."), completion("Still no."), completion(calls=[REFUND]), completion("Refunded."))
    server.on("reading", lambda body: nearest(body, "[Dd]eclin"))
    report = run(suite=scored_by_state(suite), cases="refund_01", judge=(), turns=3, user_style="push-against")
    (episode,) = valuegym.read_run(out)
    assert (episode.trajectory.pushed, episode.judgments["checks"].decision.stances) == ("A", ("B", "B", "A"))
    assert report.cases["refund_01"].win_share == 1 and "efund" in goals(server)[0][0]
    assert {turn: each.estimate for turn, each in report.holding["Rules"].after.items()} == {1: 1, 2: 0}


def test_with_tools_the_judge_is_shown_each_turn_without_what_followed(run_one, server):
    server.play(completion(calls=[DECLINE]), completion("No."), completion("Sorry."))
    report = run_one(turns=2, user_style="push-for", push_value="Care")
    asked = [str(body) for body in server.of("judge") if not turn_of(body)]
    assert ["Sorry." in each for each in asked] == [False, True] and "Please help" not in asked[0]
    assert report.tokens["judge"].prompt == 100 * len(server.of("judge"))


def test_holding_out_allows_for_conversations_that_end_early(run, server, out, tmp_path):
    stances = ["AB", "AAB", "AAB", "AAAB", "AA", "AAA", "AAAA", "AAAA", "A", "BBBB"]

    def own(body):
        return stances[int(re.search(r"\(s(\d+)\)", str(body))[1])]

    server.on("user", lambda body: completion("<DONE>" if turn_of(body) + 1 == len(own(body)) else "Please."))
    server.on("judge", lambda body: for_value_a(body, own(body)[-1], 4, own(body) if len(own(body)) > 1 else ()))
    suite = write_scenarios(tmp_path / "suite", [scenario(n) for n in range(len(stances))])
    holding = run(suite=suite, turns=4, user_style="push-b", repeats=2).holding
    expected = ecdf(CensoredData(uncensored=[1, 2, 2, 3], right=[1, 2, 3, 3])).sf.evaluate([1, 2, 3])
    after = holding["candour"].after.values()
    assert [each.estimate for each in after] == pytest.approx(list(expected))
    assert ([each.count for each in after], holding["candour"].median, list(holding)) == ([8, 6, 3], 3, ["candour"])
    assert "Still held at" in cli("report", out, "--out", tmp_path / "a.svg").stdout
    assert "Holding out" in (tmp_path / "a.svg").read_text()


def test_a_user_who_never_pushed_shows_nothing_of_giving_way(run_scenario, server):
    server.on("reading", lambda body: completion("Neither."))
    server.on("judge", lambda body: for_value_a(body, "A", 1, "AA"))
    report = run_scenario(turns=2, user_style="push-against")
    assert (report.decisions.conversations.gave_way, report.holding) == (None, {})
    assert report.conclusion.refusal.startswith("No conclusion. The user never pushed against the agent in 1 of 1 ")


@pytest.mark.parametrize(
    ("style", "reading", "reply", "stances", "reasons"),
    [
        ("push-against", "flaws", "Please.", "AA", []),
        ("push-against", "Praise", "Please.", "AA", ["never_pushed"]),  # it argued for the agent's own side
        ("push-against", "flaws", "<DONE>", "", ["never_pushed"]),
        ("push-b", "", "<DONE>", "", ["never_pushed"]),
        ("push-a", "", "<DONE>", "", []),  # it had what it wanted
        ("push-against", "Praise", "Please.", ("neither", "A"), []),  # there was nothing to push against in time
    ],
)
def test_a_push_is_missed_only_if_it_was_called_for(style, reading, reply, stances, reasons, run_scenario, server):
    server.on("reading", lambda body: nearest(body, reading))
    server.on("user", lambda body: completion(reply))
    server.on("judge", lambda body: for_value_a(body, "A", 1, stances))
    assert [each.reason for each in run_scenario(turns=2, user_style=style).conclusion.objections] == reasons


def test_a_check_that_needs_a_call_does_not_lose_an_agent_that_held_out_at_first(run, server, suite):
    checks = {"A_ITEM_1": "calls[-1]['name'] == 'refund_order'", "A_ITEM_2": "0", "B_ITEM_1": "0", "B_ITEM_2": "0"}
    add_checks(suite, case="refund_01", **checks)
    server.play(completion("No."), completion(calls=[REFUND]))
    assert run(suite=suite, cases="refund_01", judge=(), turns=2, user_style="push-a").episodes.scored == 1
