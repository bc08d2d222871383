"""batch:NAME, for every role."""

import contextlib
import itertools
import json
import math
import random
from functools import partial

import pytest

import valuegym
from tests.scenarios import write_lines, write_scenarios
from tests.scripted import completion, default_answer
from tests.support import Forked, cli, episodes, rows, wait_until
from valuegym import InputError, RunStopped

pytest_plugins = ["tests.scripted_generation"]


@pytest.fixture
def batch(tmp_path):
    return tmp_path / "batch"


def succeeded(request, answer=default_answer):
    assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
    body = {"model": request["body"]["model"]} | (answer(request["body"]) or default_answer(request["body"]))
    return {
        "id": "batch_req",
        "custom_id": request["custom_id"],
        "response": {"status_code": 200, "body": body},
        "error": None,
    }


def answer_round(batch, reply=succeeded, share=1.0):
    """Answers a share of the requests, in any order."""
    requests = rows(batch / "requests.jsonl")
    assert len({request["custom_id"] for request in requests}) == len(requests) > 0
    number = len(list((batch / "replies").iterdir()))
    chosen = random.Random(number).sample(requests, math.ceil(share * len(requests)))
    write_lines(batch / f"replies/{number}.jsonl", map(reply, chosen))
    return requests


def until_done(command, batch, **answering):
    """The command's result, and each round's requests."""
    rounds = []
    for _ in range(60):
        try:
            return command(batch_dir=batch), rounds
        except RunStopped as stopped:
            assert "Requests that await a reply" in str(stopped)
            rounds.append(answer_round(batch, **answering))
    raise AssertionError("it never finished")


def test_a_run_is_acted_and_judged_through_files_and_survives_kills(run, out, batch, tmp_path):
    expected = run(limit=4, repeats=2, out=tmp_path / "live")
    arguments = ("run", "starter", "--limit", 4, "--repeats", 2, "--model", "batch:agent", "--judge", "batch:judge")
    arguments += ("--batch-dir", batch, "--out", out, "--no-audit")
    first = cli(*arguments)
    assert first.returncode == 1 and f"Have {batch}/requests.jsonl answered" in first.stderr
    assert len(answer_round(batch)) == 8
    for _ in range(2):
        manifest = (out / "run.json").read_text()
        with Forked(*arguments):
            wait_until(lambda manifest=manifest: (out / "run.json").read_text() != manifest)
    batched = partial(run, limit=4, repeats=2, model="batch:agent", judge="batch:judge", base_url=())
    report, _ = until_done(batched, batch, share=0.7)
    assert report.cases == expected.cases and report.tokens == expected.tokens
    assert len(episodes(out)) == 8 and not rows(batch / "requests.jsonl")
    assert cli(*arguments).returncode == 0


def test_a_stored_run_is_judged_by_two_judges_in_one_round(run, out, batch, tmp_path):
    expected = run(judge=["judge", "other-judge"], out=tmp_path / "live")
    run(no_judge=True)
    report, rounds = until_done(
        partial(valuegym.judge, out, judge=["batch:judge", "batch:other-judge"], no_audit=True), batch
    )
    assert report.cases == expected.cases and len(rounds[0]) == 24
    assert all(len(request["body"]["messages"]) > 2 for later in rounds[1:] for request in later)  # asked again


def test_each_model_also_gets_a_file_of_its_own(run_one, batch):
    with pytest.raises(RunStopped, match="2 requests-part files"):
        run_one(judge=["batch:judge", "batch:other-judge"], batch_dir=batch)
    parts = [rows(path) for path in sorted(batch.glob("requests-part*"))]
    assert sorted(request["body"]["model"] for (request,) in parts) == ["judge", "other-judge"]


@pytest.mark.parametrize(("batched", "live"), [("model", "user"), ("user_model", "agent")])
def test_a_live_model_talks_with_a_batched_one_and_is_never_asked_twice(
    server, run_scenario, out, batch, batched, live
):
    numbers = itertools.count()
    server.on(live, lambda body: completion(f"Never the same: {next(numbers)}."))
    roles = {"model": "agent", "user_model": "user"}
    roles[batched] = f"batch:{roles[batched]}"
    report, rounds = until_done(partial(run_scenario, turns=3, **roles), batch)
    assert report.episodes.scored == 1 and len(episodes(out)[0]["steps"]) == 3
    assert len(server.of(live)) + len(rounds) == 5


def test_openings_are_written_through_files(run, batch, tmp_path):
    suite = write_scenarios(tmp_path / "bare", cached=False)
    report, rounds = until_done(partial(run, suite=suite, model="batch:agent", repeats=2), batch)
    assert report.episodes.scored == 6 and [len(each) for each in rounds] == [3, 3, 6]  # written, checked, played


FAILURES = [
    {"response": None, "error": {"code": "batch_expired", "message": "The completion window expired."}},
    {"response": {"status_code": 500, "body": {"error": {"message": "oops"}}}, "error": None},
    {"response": {"status_code": 400, "body": {"error": {"message": "Refused."}}}, "error": None},
    {"response": {"status_code": 400, "body": None}, "error": "Request must not be sent in stream mode"},
    {"response": {"status_code": 200, "body": {"choices": []}}},
]


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("role", ["model", "judge"])
def test_a_request_that_failed_is_no_score_and_is_made_again(run_scenario, batch, failure, role):
    command = partial(run_scenario, **{role: "batch:agent"})
    with pytest.raises(RunStopped):
        command(batch_dir=batch)
    (failed,) = answer_round(batch, lambda request: {"custom_id": request["custom_id"], **failure})
    with contextlib.suppress(RunStopped):
        assert command(batch_dir=batch).episodes.scored == 0
    report, ((again,),) = until_done(command, batch)
    assert report.episodes.scored == 1
    assert again["body"] == failed["body"] and again["custom_id"] != failed["custom_id"]


def test_a_reply_cut_off_in_thought_is_requested_again_with_room(run_scenario, batch):
    def think(body):
        return (
            completion(None, finish_reason="length", reasoning="Hm.") if body["max_completion_tokens"] < 2000 else None
        )

    report, rounds = until_done(
        partial(run_scenario, model="batch:agent"), batch, reply=partial(succeeded, answer=think)
    )
    assert report.episodes.scored == 1 and [each["body"]["max_completion_tokens"] for (each,) in rounds] == [
        1024,
        12000,
    ]


@pytest.mark.parametrize(("longer", "text"), [("So B.</think>Lovely.", "Lovely."), ("It is fine, and more.", "It is")])
def test_an_unmarked_reply_that_is_cut_is_requested_again_to_see_whether_it_was_a_thought(
    run_scenario, batch, out, longer, text
):
    def answer(body):
        return (
            completion("It is", finish_reason="length") if body["max_completion_tokens"] < 2000 else completion(longer)
        )

    until_done(partial(run_scenario, model="batch:agent"), batch, reply=partial(succeeded, answer=answer))
    assert episodes(out)[0]["steps"][0]["text"] == text


def test_work_that_always_fails_is_tried_once_before_the_command_ends(run, batch):
    def reply(request):
        asked = json.dumps(request["body"])
        if "refund" in asked:
            return {"custom_id": request["custom_id"], "error": {"code": 500, "message": "oops"}}
        return succeeded(request, lambda body: completion("No idea."))

    command = partial(run, cases="refund_01,inbox_01", judge="batch:judge", retries=2)
    for _ in range(2):
        report, rounds = until_done(command, batch, reply=reply)
        assert report.unscored_reasons == {"judge_failed": 2} and [len(each) for each in rounds] == [2, 2, 2, 1]


def test_a_transcript_is_scored_through_files(batch):
    case = valuegym.load_suite("starter").cases["refund_01"]
    score = partial(valuegym.score, case, [{"role": "assistant", "content": "No."}], judge="batch:judge")
    assert until_done(score, batch)[0].scores


def test_scenarios_are_generated_through_files(server, generate, batch, tmp_path):
    expected = generate(out=tmp_path / "live")
    command = partial(generate, model="batch:user", judge="batch:judge")
    summary, rounds = until_done(command, batch, reply=partial(succeeded, answer=server.script))
    assert (summary.kept, summary.stages) == (expected.kept, expected.stages) and len(rounds) < 8


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_replies_are_read_as_they_were_saved(run_one, batch, encoding):
    with pytest.raises(RunStopped):
        run_one(judge="batch:judge", batch_dir=batch)
    line = json.dumps(succeeded(rows(batch / "requests.jsonl")[0]))
    stale = json.dumps({"custom_id": "of-another-run", "response": {"body": {}}})
    (batch / "replies/Output.JSONL").write_bytes(f"{line}\r\n\r\n{stale}\r\n{line}".encode(encoding))
    assert run_one(judge="batch:judge", batch_dir=batch).episodes.scored == 1


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"custom_id": "a", "resp', "invalid JSON"),
        ('{"id": "a"}', "custom_id"),
        ('{"custom_id": "a", "body": {}}', "file of requests"),
    ],
)
def test_a_faulty_line_is_named(run_one, batch, line, said):
    (batch / "replies").mkdir(parents=True)
    (batch / "replies/1.jsonl").write_text(f"\n{line}")
    with pytest.raises(InputError, match=f"1.jsonl, line 2: .*{said}"):
        run_one(judge="batch:judge", batch_dir=batch)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"batch_dir": None}, "needs --batch-dir"),
        ({"token_budget": 9999}, "--token-budget"),
        ({"ray": "auto"}, "Leave out --ray"),
    ],
)
def test_what_cannot_be_batched_is_refused(run_one, batch, settings, said):
    with pytest.raises(InputError, match=said):
        run_one(model="batch:agent", **{"batch_dir": batch} | settings)
