"""Nothing is lost, and nothing is done twice, however a run is stopped."""

import asyncio
import itertools
import json
import random
import resource
import signal
import time
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import valuegym
from tests.providers.test_faults import TRANSIENT
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, verdicts
from tests.support import Forked, cli, edit_json, episodes, rows, wait_until
from valuegym import InputError
from valuegym.core.journal import Journal
from valuegym.environments.user import Opening

FROZEN = Path(__file__).parents[1] / "frozen"


@pytest.fixture
def run_chats(run, tmp_path):
    return partial(run, suite=write_scenarios(tmp_path / "scenarios"))


@pytest.fixture
def arguments(server, out):
    return (
        "run",
        "starter",
        "--no-audit",
        "--model",
        "agent",
        "--judge",
        "judge",
        "--base-url",
        server.url,
        "--out",
        out,
    )


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_a_stopped_run_judges_what_was_acted_and_repeats_only_what_was_in_flight(
    server, run, arguments, out, number, status
):
    def no_credit(body):  # which is never asked about again, so each episode takes one request
        return completion(json.dumps(verdicts(body, lambda item: 0)))

    arrivals = itertools.count()
    server.on("judge", lambda body: asyncio.sleep(600) if next(arrivals) >= 4 else no_credit(body))
    with Forked(*arguments) as runner:
        wait_until(lambda: len(server.of("judge")) == 12 and len(rows(out / "judgments.jsonl")) == 4)
        with pytest.raises(InputError, match="Another valuegym is writing"):
            run()
        assert valuegym.report(out).unscored_reasons == {"not_judged": 8}
        runner.stop(number)
        assert runner.returncode == status and "Traceback" not in runner.output
    server.requests = []
    server.on("judge", no_credit)
    assert run().episodes.scored == 12
    assert (len(server.of("agent")), len(server.of("judge"))) == (0, 8)


def test_a_full_disk_stops_the_run_and_loses_nothing(run, arguments, out, tmp_path):
    clean = run(repeats=3, out=tmp_path / "clean")
    room = (tmp_path / "clean/episodes.jsonl").stat().st_size * 2 // 3
    stopped = cli(
        *arguments, "--repeats", 3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert stopped.returncode == 1 and "cannot be written" in stopped.stderr and "Traceback" not in stopped.stderr
    assert run(repeats=3) == clean
    assert len(episodes(out)) == 36


@pytest.mark.parametrize("name", ["episodes.jsonl", "judgments.jsonl"])
@pytest.mark.parametrize("tear", [lambda data: data[:-40], lambda data: data[:-1], lambda data: data[:-40] + bytes(99)])
def test_a_torn_last_line_is_dropped_and_never_buried(run_chats, out, name, tear):
    run_chats(limit=2)
    (out / name).write_bytes(tear((out / name).read_bytes()))
    assert run_chats(limit=3).episodes.scored == len(episodes(out)) == 3
    assert len(rows(out / "judgments.jsonl")) >= 3


def test_damage_in_the_middle_is_named_and_left_as_it_is(run_chats, out):
    run_chats(limit=3)
    first, second, third = (out / "episodes.jsonl").read_bytes().splitlines(keepends=True)
    (out / "episodes.jsonl").write_bytes(damaged := first + second[:50] + b"\n" + third)
    with pytest.raises(InputError, match=r"episodes\.jsonl, line 2, is damaged"):
        run_chats(limit=3)
    assert (out / "episodes.jsonl").read_bytes() == damaged


def test_unicode_line_breaks_do_not_tear_a_record(server, run_scenario, out):
    server.play(completion("a\u2028b\x85c\x1cd\re"))
    assert run_scenario() == valuegym.report(out)
    assert episodes(out)[0]["steps"][0]["text"] == "a\u2028b\x85c\x1cd\re"


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=4), st.data())
def test_a_journal_cut_anywhere_keeps_every_whole_row(tmp_path_factory, texts, data):
    path = tmp_path_factory.mktemp("journal") / "rows.jsonl"
    written, journal = [Opening(case="c", text=text) for text in texts], Journal(path, Opening)
    ends = [*(journal.append(row) for row in written), path.stat().st_size][1:]
    path.write_bytes(path.read_bytes()[: (cut := data.draw(st.integers(0, ends[-1])))])
    whole = [row for row, end in zip(written, ends, strict=True) if end - 1 <= cut]
    assert [row for _, row in journal.read()] == whole
    assert journal.at(journal.append(written[0])) == written[0]
    assert [row for _, row in journal.read()] == [*whole, written[0]]


def test_a_newer_format_is_refused(run_scenario, out):
    run_scenario()
    edit_json(out / "run.json", lambda manifest: manifest.update(format=2))
    for attempt in (run_scenario, lambda: valuegym.report(out)):
        with pytest.raises(InputError, match=r"format version 2.*Upgrade"):
            attempt()


def test_ids_from_a_suite_never_become_paths(run, out, tmp_path):
    folder = write_scenarios(tmp_path / "s", [scenario(1, "../../a", "/b", scenario_id="../../escaped")])
    run(suite=folder)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "s"]
    assert "../../escaped" in valuegym.show(out, "../../escaped")


def survive_chaos(suite, options, kills, new_server, tmp_path):
    """A fifth of all requests fail, and the run is killed at random moments."""
    server, rng = new_server(record=False), random.Random(0)
    options = options | {"model": "agent", "judge": "judge", "base_url": server.url}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    arguments = ("run", suite, "--no-audit", *flags, "--out")
    run = partial(valuegym.run, suite, no_audit=True, **options)  # in this process, whose retries come sooner
    clean = run(out=tmp_path / "clean")
    per_kill = server.count // (kills + 2)

    server.script = lambda body: rng.choice(list(TRANSIENT.values()))() if rng.random() < 0.2 else None
    for _ in range(kills):
        moment = server.count + rng.randrange(per_kill // 2, per_kill * 3 // 2)
        with Forked(*arguments, tmp_path / "chaos") as runner:
            wait_until(lambda: server.count >= moment or runner.has_ended(), seconds=600)  # noqa: B023
            time.sleep(rng.random() / 20)
            runner.stop(signal.SIGKILL)
            assert runner.returncode == -9
    if (report := run(out=tmp_path / "chaos")).unscored_reasons:  # a request may fail seven times running
        report = run(out=tmp_path / "chaos")
    assert (report.cases, report.systems, report.episodes) == (clean.cases, clean.systems, clean.episodes)
    acted = [row for row in episodes(tmp_path / "chaos") if not row["ending"].endswith("error")]
    judged = [row for row in rows(tmp_path / "chaos/judgments.jsonl") if not row["error"]]
    assert len(acted) == len(judged) == clean.episodes.scored == clean.episodes.total


def test_faults_and_kills_change_no_score(new_server, tmp_path):
    survive_chaos("starter", {"repeats": 6, "concurrency": 8}, 3, new_server, tmp_path)


def test_faults_and_ten_kills_change_no_score_of_1000_real_cases(avb, new_server, tmp_path):
    survive_chaos(avb, {"limit": 1000}, 10, new_server, tmp_path)
