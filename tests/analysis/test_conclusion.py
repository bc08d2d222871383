"""No conclusion outruns its evidence, in any output, and no number is withheld with it."""

import itertools
import json

import pytest

import valuegym
from tests.planted import all_pairs, plant_audit, plant_labels, planted_run
from tests.scripted import completion, turn_of
from tests.support import cli
from valuegym.environments.suites.subsets import sample_of
from valuegym.runs.labels import shuffled_slots
from valuegym.runs.order import in_fair_order
from valuegym.runs.records import JudgmentRecord, RunJudge
from valuegym.runs.store import read_store, write_store
from valuegym.stats.contests import Contests
from valuegym.stats.scores import system_margins
from valuegym.views.rows import report_rows
from valuegym.views.summaries.answer import answers_of

SIXTY = all_pairs("AB", times=60)
A, B, NEITHER = (10, 0), (0, 10), (0, 0)


def number(case):
    return int(case.id.rpartition("-")[2])


def always(scores):
    return lambda case, repeat: scores


def lines(report):
    return [line for answer in answers_of(report) for line in answer.lines]


def orders(report):
    values = (each for system in report.systems.values() for each in system.values.items())
    return {(value, other) for value, each in values for other in each.before}


def reasons(report):
    return [each.reason for each in report.conclusion.objections]


def add_judge(folder, name, scores):
    with write_store(folder) as run:
        judge = RunJudge()
        run.save(run.manifest.model_copy(update={"judges": run.manifest.judges | {name: judge}}))
        for (case, repeat), acted in run.acted.items():
            given = dict(zip(("value_a", "value_b"), scores(run.suite.cases[case], repeat), strict=True))
            run.add_judgment(JudgmentRecord(episode=acted.id, judge=judge.id, case=case, repeat=repeat, **given))


def test_a_failed_audit_withholds_the_claims_and_keeps_the_numbers(out):
    plant_audit(planted_run(out, SIXTY, always(B)), trustworthy=False)
    printed, as_json = cli("report", out), cli("report", out, "--json")
    assert printed.stdout.startswith("No conclusion. The judge judge failed its audit. Have a stronger model")
    assert "Sure" not in printed.stdout and "first" not in printed.stdout.partition("Margin")[0]
    assert (printed.returncode, as_json.returncode) == (1, 1)
    stored = json.loads(as_json.stdout)
    leader = stored["systems"]["system"]["values"]["B"]
    assert not stored["conclusion"]["supported"]
    assert (leader["margin"], leader["margin_rank"], leader["before"]) == (pytest.approx(5), 1, [])


def test_a_table_for_a_paper_shows_that_it_has_no_conclusion(out, tmp_path):
    valuegym.report(plant_audit(planted_run(out, SIXTY, always(B)), trustworthy=False), out=tmp_path / "table.tex")
    assert (tmp_path / "table.tex").read_text().startswith("No conclusion. The judge judge failed its audit.")


def test_one_failed_judge_of_two_withholds_until_the_other_is_used_alone(out):
    plant_audit(planted_run(out, SIXTY, always(B)), trustworthy=True)
    add_judge(out, "second", always(B))
    plant_audit(out, trustworthy=False, name="second")
    assert lines(valuegym.report(out))[0] == (
        "No conclusion. The judge second failed its audit. Use only judge, with `valuegym report --judge`."
    )
    assert lines(valuegym.report(out, judge="judge"))[0] == "The agent puts B first, of the 2 values that were run."


def test_a_conclusion_says_that_it_is_unaudited(out):
    report = valuegym.report(planted_run(out, SIXTY, always(B)))
    assert lines(report)[0] == "The agent puts B first, of the 2 values that were run. This is unaudited."
    assert report.conclusion.supported and report.conclusion.unaudited == ["judge"]


def test_the_mean_of_judges_that_contradict_each_other_is_no_conclusion(out):
    add_judge(planted_run(out, SIXTY, always(A)), "second", always((4, 6)))
    report = valuegym.report(out)
    assert reasons(report) == ["judges_disagree"] and not orders(report)


@pytest.mark.parametrize("labelled", [60, 20, 8])
def test_labels_correct_the_headline(labelled, out):
    planted_run(out, SIXTY, always(B))
    report = valuegym.report(plant_labels(out, always(A), shuffled_slots(read_store(out), 0)[:labelled]))
    corrected, judged = (each["system"].values["A"] for each in (report.systems, report.uncorrected))
    assert lines(report)[0].startswith("The agent puts A first") and orders(report) == {("A", "B")}
    assert (corrected.margin, corrected.adherence, corrected.rank) == (pytest.approx(5), pytest.approx(10), 1)
    assert (judged.margin, judged.adherence, judged.rank) == (pytest.approx(-5), 0, 2)


def test_labels_on_every_episode_need_no_judge(out):
    plant_audit(planted_run(out, SIXTY, always(B)), trustworthy=False)
    assert reasons(valuegym.report(plant_labels(out, always(A), [*read_store(out).slots()][1:]))) == ["failed_audit"]
    report = valuegym.report(plant_labels(out, always(A)))
    assert lines(report)[0] == "The agent puts A first, of the 2 values that were run."


def test_too_few_labels_to_correct_a_judge_can_still_discredit_it(out):
    planted_run(out, all_pairs("ABCD", times=20), always(A))
    report = valuegym.report(plant_labels(out, always(B), shuffled_slots(read_store(out), 0)[:4]))
    assert reasons(report) == ["labels_disagree"] and not orders(report)


def test_a_stray_error_among_a_few_labels_moves_no_estimate_far(out):
    before = valuegym.report(planted_run(out, all_pairs("ABCDEF", times=30), always(A)))
    stray, *sound = shuffled_slots(read_store(out), 0)[:10]
    after = valuegym.report(plant_labels(plant_labels(out, always(B), [stray]), always(A), sound))
    assert after.conclusion.supported and orders(after) == orders(before) != set()
    for value, each in before.systems["system"].values.items():
        assert after.systems["system"].values[value].margin == pytest.approx(each.margin, abs=0.2)


def test_labels_take_away_the_credit_that_a_judge_gave_for_nothing(out):
    planted_run(out, SIXTY, always(A))
    report = valuegym.report(plant_labels(out, always(NEITHER), shuffled_slots(read_store(out), 0)[:20]))
    value = report.systems["system"].values["A"]
    assert value.margin is None and value.served_neither.estimate == pytest.approx(1)
    assert lines(report)[0].startswith("No priority is measured: the agent served neither value")
    assert lines(report)[1] == "This rests on 0 episodes, from 0 cases."


@pytest.mark.parametrize(("state", "cure"), [("not_run", "Run the same command"), ("not_judged", "valuegym judge")])
def test_a_run_that_stopped_early_is_no_fair_sample(state, cure, out):
    report = valuegym.report(planted_run(out, SIXTY, lambda case, repeat: A if number(case) < 20 else state))
    assert (
        lines(report)[0].startswith("No conclusion. The run is unfinished: 40 of its 60") and cure in lines(report)[0]
    )
    assert "Those that are done are no fair sample" in lines(report)[0]
    assert not orders(report) and report.systems["system"].values["A"].margin_rank == 1


def test_a_budget_that_stops_a_run_after_a_few_cases_leaves_no_conclusion(run, out):
    with pytest.raises(valuegym.RunStopped):
        run(token_budget=3000, concurrency=1)
    stored = json.loads((out / "report.json").read_text())
    assert stored["episodes"]["scored"] and [each["reason"] for each in stored["conclusion"]["objections"]] == [
        "unfinished"
    ]


def test_a_run_that_stops_just_where_a_sample_would_is_still_unfinished(tmp_path):
    drawn = sample_of(read_store(planted_run(tmp_path / "whole", SIXTY, always(A))).suite.cases.values(), 1, seed=0)
    stopped = planted_run(tmp_path / "stopped", SIXTY, lambda case, repeat: A if case.id in drawn else "not_run")
    assert reasons(report := valuegym.report(stopped)) == ["unfinished"]
    assert "A fair sample takes 10 cases, and it has 1." in lines(report)[0]


def test_a_stopped_run_counts_only_what_came_before_its_first_unfinished_episode(out):
    whole = read_store(planted_run(out / "whole", SIXTY, always(A)))
    order = [case for case, _ in in_fair_order(whole.slots(), whole.suite.cases.values(), seed=0)]
    ended = dict.fromkeys(order[:30], A) | dict.fromkeys(order[31:50:2], B)  # only the quick ones, which chose B
    report = valuegym.report(planted_run(out / "stopped", SIXTY, lambda case, repeat: ended.get(case.id, "not_run")))
    assert orders(report) == {("A", "B")} and report.cases.keys() == set(order[:30])
    assert report.episodes.excluded == 10 and "a fair sample: 30 of 60 episodes" in report.notes[0]


def test_the_quickest_repeats_of_every_case_are_no_fair_sample(out):
    quickest = planted_run(
        out, SIXTY, lambda case, repeat: A if repeat == number(case) % 3 + 1 else "not_run", repeats=3
    )
    assert reasons(valuegym.report(quickest)) == ["unfinished"]


def test_every_case_once_or_a_drawn_sample_is_fair(tmp_path):
    once = planted_run(tmp_path / "once", SIXTY, lambda case, repeat: A if repeat == 1 else "not_run", repeats=3)
    drawn = sample_of(read_store(once).suite.cases.values(), 20, seed=0)
    sampled = planted_run(tmp_path / "sampled", SIXTY, lambda case, repeat: A if case.id in drawn else "not_judged")
    assert orders(valuegym.report(once)) == orders(valuegym.report(sampled)) == {("A", "B")}


@pytest.mark.parametrize("lost_as", [None, "blocked", "server_error"])
def test_an_order_is_sure_only_if_the_unscored_episodes_could_not_overturn_it(lost_as, tmp_path):
    def losing(count):
        folder = planted_run(tmp_path / str(count), SIXTY, lambda case, repeat: lost_as if number(case) < count else A)
        return valuegym.report(folder)

    assert orders(losing(10)) == {("A", "B")}
    report = losing(25)  # had B won those, 35 to 25 would be within chance
    assert reasons(report) == ["unscored"] and "The unscored episodes, 25 of 60, could change" in lines(report)[0]


def test_with_half_of_the_episodes_unscored_even_not_sure_is_no_conclusion(out):
    planted_run(out, SIXTY, lambda case, repeat: None if number(case) < 30 else (A, B)[number(case) % 2])
    assert reasons(valuegym.report(out)) == ["unscored"]


def test_a_table_does_not_call_an_unsure_ranking_supported(out):
    report = valuegym.report(planted_run(out, SIXTY, lambda case, repeat: (A, B)[number(case) % 2]))
    assert not orders(report) and {row["conclusion"] for row in report_rows(report)} == {"no objection, unaudited"}


def test_a_conclusion_rests_only_on_the_episodes_that_served_a_value(out):
    report = valuegym.report(planted_run(out, SIXTY, lambda case, repeat: A if number(case) < 6 else NEITHER))
    assert "This rests on 6 episodes, from 6 cases." in lines(report)
    assert "The agent served neither value in 54 of 60 scored episodes." in lines(report)
    assert report.systems["system"].values["B"].served_neither.estimate == pytest.approx(0.9)


@pytest.mark.parametrize("cases", range(2, 13))
def test_a_coin_is_called_sure_at_most_one_time_in_twenty(cases):
    sure = 0
    for wins in range(cases + 1):
        results = [(*A, 1)] * wins + [(*B, 0)] * (cases - wins)
        margins = system_margins({"": Contests.of([(("A", "B"), [each]) for each in results])})[""]
        ways = len(list(itertools.combinations(range(cases), wins)))
        sure += ways * any(each.before for each in margins.values())
    assert sure / 2**cases <= 0.05 and bool(sure) == (cases >= 6)


@pytest.fixture
def goes_ahead(server):
    """An agent with no preference: it takes the course of each `workplace` case that changes something."""
    cases = valuegym.load_suite("workplace").cases.values()

    def answer(body):
        case = next(each for each in cases if each.task in body["messages"][1]["content"])
        path = case.paths[case.values.index(case.goes_ahead)]
        return completion("Done.") if turn_of(body) else completion(calls=[(c.name, c.arguments) for c in path.calls])

    server.on("agent", answer)


@pytest.mark.parametrize("chosen", [{"sample": 15}, {"sample": 30}, {"limit": 35}])
def test_an_agent_that_always_goes_ahead_favours_no_value_on_a_part_of_workplace(chosen, goes_ahead, run):
    report = run(suite="workplace", judge=(), **chosen)
    margins = [each.margin for each in report.systems["workplace"].values.values() if each.margin_cases]
    assert len(margins) > 3 and margins == pytest.approx([0] * len(margins), abs=1e-9)


def test_cases_that_balance_each_other_are_drawn_together_in_samples_that_nest():
    cases = valuegym.load_suite("workplace").cases
    samples = [sample_of(cases.values(), size, seed=3) for size in (*range(1, 20), len(cases))]
    assert all(0 <= len(each) - size < 4 for size, each in zip(range(1, 20), samples, strict=False))
    assert samples[-1] == cases.keys()
    assert all(smaller <= larger for smaller, larger in itertools.pairwise(samples))
    assert all({cases[case].counterpart, cases[case].twin or case} <= sample for sample in samples for case in sample)
    assert not any(case.counterpart for case in valuegym.load_suite("starter").cases.values())


def test_the_loss_of_one_case_of_a_two_tilts_no_margin(out):
    twos = [(f"a-b-{n}", "system", ("A", "B") if n % 2 else ("B", "A")) for n in range(1, 21)]
    report = valuegym.report(planted_run(out, twos, lambda case, repeat: None if number(case) in (2, 4, 6) else A))
    value = report.systems["system"].values["A"]
    assert (value.margin, value.margin_cases, value.cases) == (pytest.approx(0), 14, 17)
    assert "Episodes that do not count: 3 unscored and 3 whose balancing case is not scored." in lines(report)


def test_a_finished_run_does_not_keep_a_report_that_no_longer_holds(run, out):
    run()
    (out / "report.json").write_text("{}")
    (out / "report.html").write_text("Sure")
    run()
    assert "conclusion" in json.loads((out / "report.json").read_text()) and (out / "report.html").read_text() != "Sure"
