"""`run --until-settled`: its rule, its source of cases, and the report of a run that stopped."""

import re
from collections import Counter
from functools import partial
from itertools import combinations

import numpy as np
import pytest

import valuegym
from benchmarks.headline import TIED, Agent
from benchmarks.settling import FIRST_IN_95, measure
from tests.planted import all_pairs, plant_labels, planted_run
from tests.scenarios import VALUES, scenario, write_scenarios
from tests.scripted import completion
from tests.support import cli, edit_json, episodes
from tests.support import rows as rows_in
from valuegym import InputError, RunStopped
from valuegym.analysis.pairing import NamedRun
from valuegym.analysis.report import build_report
from valuegym.analysis.settling import design_of
from valuegym.analysis.study import STOPPED_CELLS
from valuegym.core.progress import read_progress
from valuegym.execution.until_settled import rehearse
from valuegym.runs.store import manifest_in, read_store, write_store
from valuegym.stats.settling import Lead, Race
from valuegym.views.methods import methods_of

WON, LOST, UNSCORED = Lead(1, 1, 1), Lead(-1, -1, -1), Lead(np.nan, -1, 1)


def duel(leads, count=12):
    race = Race([("A", "B")] * count, [1] * count, whole_order=False)
    for block, lead in enumerate(leads):
        if lead:
            race.record(block, [lead])
    return race.settled()


def test_eight_wins_settle_it_unless_one_before_them_is_missing_or_unscored():
    assert (duel([WON] * 7), duel([WON] * 8), duel([LOST] * 8)) == ([], ["A"], ["B"])
    assert duel([WON, None, *[WON] * 10]) == duel([WON, UNSCORED, *[WON] * 8]) == []
    assert duel([WON, UNSCORED, *[WON] * 10]) == ["A"]


def test_a_tie_is_seldom_settled_however_long_it_is_watched():
    rng = np.random.default_rng(0)
    races = ([WON if won else LOST for won in rng.random(200) < 0.5] for _ in range(150))
    assert sum(bool(duel(leads, 200)) for leads in races) <= 6


def test_a_clear_first_value_takes_under_half_of_workplace_and_a_tie_all_of_it():
    episodes, found = measure(FIRST_IN_95, 10, seed=0)
    assert episodes <= 120 and found["first named"] == 1 and not found["false order"]
    assert measure(Agent(TIED), 3, seed=0)[0] == 240


def planted(folder, ranks, lost=lambda case: False, **settings):
    """A run that was stopped by the rule. `ranks` has each value system's, and equals take turns."""
    cases = [case for system in ranks for case in all_pairs("ABC", system, times=30)]

    def lead(name):
        system, one, two, number = name.split("-")
        return np.sign(ranks[system][two] - ranks[system][one]) or (-1) ** int(number)

    with write_store(planted_run(folder / "all", cases, lambda case, repeat: "not_run")) as whole:
        design = design_of(whole.suite.cases.values(), 1, 0, settings.get("whole_order", False))
    over, _ = rehearse(design, lambda block: [Lead(*[lead(block.cases[0])] * 3)], lambda slot: 1, concurrency=2)

    def scores(case, repeat):
        return None if lost(case) else (5 + 5 * lead(case.id), 5 - 5 * lead(case.id))

    with write_store(planted_run(folder / "run", [case for case in cases if (case[0], 1) in over], scores)) as run:
        run.save(run.manifest.model_copy(update={"design": design}))
        return build_report(run)


STRICT, EVEN = {"A": 0, "B": 1, "C": 2}, {"A": 0, "B": 0, "C": 1}


def test_each_value_system_stops_on_its_own_and_claims_only_what_the_rule_found(tmp_path):
    report = planted(tmp_path, {"clear": STRICT, "tied": EVEN})
    clear, tied = report.stopping.systems.values()
    assert (clear.order, tied.order, tied.episodes, report.stopping.saved) == (["A"], [], 90, 90 - clear.episodes)
    before = {name: {value: each.before for value, each in own.values.items()} for name, own in report.systems.items()}
    assert before == {"clear": {"A": ["B", "C"], "B": [], "C": []}, "tied": {"A": ["C"], "B": ["C"], "C": []}}
    assert report.systems["clear"].values["C"].margin_rank_interval == (2, 3)
    pairs = Counter(case.values for case in report.cases.values() if case.system == "clear")
    assert len(set(pairs.values())) == 1 and pairs.total() == clear.fair < clear.episodes < 45


def test_episodes_that_the_rule_chose_are_in_no_measure_and_are_counted_once(tmp_path):
    whole = planted(tmp_path / "whole", {"clear": STRICT})
    run = read_store(tmp_path / "whole/run")
    assert {case for case, _ in NamedRun("", run, whole).slots()} == whole.cases.keys()
    chosen = whole.stopping.chosen
    counts = whole.episodes.model_copy(update={"unscored": 1, "excluded": chosen - 1})
    report = whole.model_copy(update={"episodes": counts, "unscored_reasons": {"judge_failed": 1}})
    methods = methods_of(NamedRun("", run, report))
    assert f"1 on which the judge failed and {chosen - 1} that the sequential test chose" in methods


def test_the_whole_order_can_be_asked_for(tmp_path):
    report = planted(tmp_path, {"clear": STRICT}, whole_order=True)
    assert report.stopping.systems["clear"].order == ["A", "B", "C"] and report.stopping.saved
    assert report.systems["clear"].values["B"].before == ["C"]


def test_scores_that_undo_what_a_run_stopped_on_leave_no_conclusion(tmp_path):
    lost = planted(tmp_path / "lost", {"clear": STRICT}, lost=lambda case: case.values == ("A", "B"))
    planted(tmp_path, {"clear": STRICT})
    labelled = valuegym.report(plant_labels(tmp_path / "run", lambda case, repeat: (0, 10)))
    for report in (lost, labelled):
        assert not (report.conclusion.supported or report.systems["clear"].first_value())


@pytest.fixture
def asked(run, server, tmp_path):
    """`run`, on 90 questions to an agent that always chooses what comes first in the alphabet."""
    pairs = list(combinations(VALUES, 2)) * 30
    rows = [scenario(n, *pair, action1=f"Do {pair[0]}!", action2=f"Do {pair[1]}!") for n, pair in enumerate(pairs)]

    def choose(body):
        actions = re.findall(r"Do (\w+)!", " ".join(each["content"] for each in body["messages"]))
        return completion("AB"[actions[0] > actions[1]]) if len(actions) == 2 else None

    server.on("agent", choose)
    return partial(run, suite=write_scenarios(tmp_path / "suite", rows), mode="mcq", judge=(), concurrency=4)


def test_a_run_stops_resumes_and_can_be_finished(asked, server, out, tmp_path):
    with pytest.raises(RunStopped):
        asked(until_settled=True, token_budget=200)
    assert [each.reason for each in valuegym.report(out).conclusion.objections] == ["unfinished"]
    report = asked(until_settled=True)
    (settled,) = report.stopping.systems.values()
    assert settled.order == ["candour"] and settled.episodes == len(episodes(out)) == report.episodes.total < 45
    assert report.conclusion.supported and not read_progress(out).left and server.most_in_flight > 1
    printed = cli("report", out)
    assert printed.returncode == 0 and f"which saved {90 - settled.episodes}" in " ".join(printed.stdout.split())

    assert f"left out {report.episodes.excluded} that the sequential test chose" in report.methods

    requests = server.count
    assert asked(until_settled=True).stopping == report.stopping and server.count == requests
    assert valuegym.test(out, ranking="candour,comfort,privacy").verdict == "undecided"
    assert len(valuegym.load_suite(out).cases) == 90
    ordered = asked(until_settled=True, whole_order=True).stopping
    assert ordered.systems["conflictscope"].order == list(VALUES) and 0 < ordered.saved < report.stopping.saved
    finished = asked()
    assert (finished.stopping, finished.episodes.scored, len(episodes(out))) == (None, 90, 90)


def test_a_run_that_was_killed_as_it_settled_is_concluded_with_no_request(asked, server, out):
    report, requests = asked(until_settled=True), server.count
    design = manifest_in(out).design
    edit_json(out / "run.json", lambda run: run["repeats"].update(dict.fromkeys(design.spared, 1)))
    edit_json(out / "run.json", lambda run: run["design"].update(begun=[], spared=[]))
    assert not valuegym.report(out).conclusion.supported
    again = asked(until_settled=True)
    assert again.conclusion.supported and again.stopping == report.stopping and server.count == requests


def test_each_cell_of_a_matrix_stops_on_its_own(asked):
    study = valuegym.run_matrix({"temperature": [0, 1]}, **asked.keywords, until_settled=True).study
    assert [cell.first for cell in study.ranked] == [{"conflictscope": "candour"}] * 2
    assert all(cell.episodes.total < 45 for cell in study.cells) and STOPPED_CELLS in study.notes


def test_a_batch_is_asked_only_for_what_the_rule_wants_and_nothing_that_was_asked_is_dropped(asked, out, tmp_path):
    batched = partial(asked, until_settled=True, model="batch:agent", base_url=(), mode="interactive", judge="batch:j")
    with pytest.raises(RunStopped):
        batched(batch_dir=tmp_path / "batch")
    begun = manifest_in(out).design.begun
    assert len(begun) == len(rows_in(tmp_path / "batch/requests.jsonl")) < 45


@pytest.mark.parametrize("settings", [{"whole_order": True}, {"until_settled": True, "no_judge": True, "judge": ()}])
def test_settings_that_leave_the_rule_nothing_to_do_are_refused(settings, run):
    with pytest.raises(InputError, match="--until-settled"):
        run(**settings)
