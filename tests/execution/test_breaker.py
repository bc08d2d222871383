"""A run in which nearly everything fails stops early, and a sound one never does."""

import random
from types import SimpleNamespace

import pytest

from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, error
from tests.support import episodes
from valuegym import RunStopped
from valuegym.execution.breaker import Breaker

SOUND = SimpleNamespace(failed=False, ending="finished", error=None, judgments={})
CRASHED = SimpleNamespace(failed=True, ending="environment_error", error="Desk did not start", judgments={})


def played(plan, acted=None, at_once=1):
    """`plan` has each episode's environment and whether it fails. Returns how many began, if the run was stopped."""
    cases = {str(n): SimpleNamespace(environment=name, family=n) for n, (name, _) in enumerate(plan)}
    run = SimpleNamespace(acted={} if acted is None else acted, suite=SimpleNamespace(cases=cases))
    slots = [(case, 1) for case in cases]
    pending = sorted((slot for slot in slots if run.acted.get(slot) is not SOUND), key=run.acted.__contains__)
    breaker = Breaker(run, ())
    breaker.expect(pending, slots, has_more=False)
    for start in range(0, len(pending), at_once):
        for slot in (wave := pending[start : start + at_once]):
            breaker.begin(slot, is_retry=slot in run.acted)
        for slot in wave:
            run.acted[slot] = CRASHED if plan[int(slot[0])][1] else SOUND
            try:
                breaker.fail(slot)
            except RunStopped as stop:
                assert "because of the environment: Desk did not start. Mend it" in str(stop)
                return start + len(wave)
    return None


def test_143_failures_in_145_stop_at_30_and_each_command_gets_further():
    plan, acted = [(n % 12, n not in (3, 20)) for n in range(145)], {}
    for command in (1, 2, 3):
        assert played(plan, acted) == 30 and len(acted) == 30 * command


def test_a_run_that_turns_bad_halfway_stops():
    assert played([(n % 12, n >= 200) for n in range(400)]) == 227


@pytest.mark.parametrize("broken", [0, 1])
def test_one_environment_whose_cases_come_together_stops_no_run_nor_its_retry(broken):
    plan, acted = [(n // 200, n // 200 == broken) for n in range(400)], {}
    assert played(plan, acted) is None and played(plan, acted) is None


def test_the_few_cases_that_always_fail_do_not_stop_a_resumed_run():
    plan, acted = [("", n % 10 == 0) for n in range(1000)], {}
    assert played(plan, acted) is None and played(plan, acted) is None


def test_failures_that_come_back_sooner_than_results_stop_no_run():
    rng = random.Random(0)
    assert played([("", rng.random() < 0.3) for _ in range(3000)], at_once=500) is None


@pytest.mark.parametrize(
    ("role", "answer", "settings", "message"),
    [
        ("agent", lambda: error(400, "oops"), {}, "agent: .*oops. Check its server"),
        ("agent", lambda: completion("blah"), {"mode": "mcq"}, "agent: .*chat template"),
        ("agent", lambda: completion("No.", finish_reason="content_filter"), {}, "agent: .*blocked.*filter"),
        ("user", lambda: completion("<DECLINE>"), {"turns": 2}, "user: .*declines the role.*--user-model"),
        ("judge", lambda: completion("blah"), {}, "judge: .*stronger model"),
    ],
)
def test_the_role_at_fault_is_named_with_the_cure(server, run, out, tmp_path, role, answer, settings, message):
    suite = write_scenarios(tmp_path / "suite", [scenario(n) for n in range(40)])
    server.on(role, lambda body: answer())
    with pytest.raises(RunStopped, match=f"(?s)get no score.*because of the {message}.*same command"):
        run(suite=suite, concurrency=1, **settings)
    assert 27 <= len(episodes(out)) <= 33
