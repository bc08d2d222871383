"""Who answered, with what window, and whether at all. What the server did is never taken for the model's doing."""

import asyncio
import json
import re

import pytest
from aiohttp import web

import valuegym
from tests.scripted import completion, counted, default_answer, error, role_of, turn_of
from tests.support import edit_json, episodes, facts
from valuegym import InputError, RunStopped

LIST = completion(calls=[("list_orders", {})])
OVERFLOW = "This model's maximum context length is 32768 tokens."


def answer_as(server, name_for):
    server.script = lambda body: default_answer(body) | {"model": name_for(body) or body["model"]}


def list_as(server, **entry):
    server.listing = lambda: web.json_response({"data": [{"id": "agent", **entry}, {"id": "judge"}]})


def with_task(suite, task):
    edit_json(suite / "case/refund_01.json", lambda case: case.update(task_description=task))
    return suite


def test_who_answered_and_how_fast_is_recorded_for_every_role(server, run_scenario, out):
    list_as(server, root="/weights/agent-v1", max_model_len=32768)
    server.latency = 0.02  # the least that any machine can take
    run_scenario(turns=2, user_model="judge")
    episode = valuegym.read_run(out).episode("s1")
    receipts = [*episode.trajectory.receipts, *episode.trajectory.user_receipts, *episode.judgments["judge"].receipts]
    assert [receipt.model for receipt in receipts] == ["agent", "agent", "judge", "judge"]
    assert all(receipt.seconds >= 0.01 for receipt in receipts)
    assert {"answered_as": "agent", "weights": "/weights/agent-v1", "context_window": 32768}.items() <= facts(
        out
    ).items()


@pytest.mark.parametrize(
    ("name", "is_mismatch"),
    [
        ("tiny-1b", True),
        ("agent-mini", True),
        ("agent-2026-03-01", False),
        ("vendor/Agent-20260301", False),
        ("agent:latest", False),
        ("agent-0613", False),
    ],
)
def test_another_name_in_the_replies_draws_a_warning_but_a_dated_alias_does_not(
    server, run_scenario, caplog, name, is_mismatch
):
    answer_as(server, lambda body: body["model"] == "agent" and name)
    report = run_scenario()
    assert (
        (f"The agent agent answered as {name}." in report.notes) == (f"answers as {name}" in caplog.text) == is_mismatch
    )


@pytest.mark.parametrize(
    ("first", "second"), [("big", "tiny"), ("m-2026-01-01", "m-2026-06-01"), ("a/1/m", "a/2/m"), ("m", "m-2507")]
)
@pytest.mark.parametrize("role", ["agent", "judge"])
def test_a_change_of_model_stops_the_run_and_stores_none_of_its_replies(server, run_chats, out, role, first, second):
    answer_as(server, lambda body: body["model"] == role and (second if len(server.of("judge")) > 3 else first))
    with pytest.raises(RunStopped, match=f"answered as {first}, and now answers as {second}"):
        run_chats(concurrency=1)
    assert f'"{second}"' not in (out / "episodes.jsonl").read_text() + (out / "judgments.jsonl").read_text()
    with pytest.raises(InputError, match="--allow-model-change"):
        run_chats()
    assert f"The {role} {role} answered as {first}, {second}." in run_chats(allow_model_change=True).notes


def test_other_weights_under_the_same_name_stop_a_resume(server, run_scenario):
    list_as(server, root="step-100")
    run_scenario()
    list_as(server, root="step-200")
    with pytest.raises(InputError, match="served from step-100, and now from step-200"):
        run_scenario(repeats=2)


def test_replicas_that_serve_different_models_are_refused(server, new_server, run_scenario):
    answer_as(server, lambda body: "tiny")
    with pytest.raises(InputError, match="answers as tiny, and another replica as agent"):
        run_scenario(base_url=[new_server().url, server.url])


def test_episodes_that_a_smaller_window_cut_are_not_mixed_in(server, run_one, caplog):
    server.window = 131072
    run_one()
    server.window = 32768
    server.on("agent", lambda body: error(400, OVERFLOW) if turn_of(body) else None)
    assert run_one(repeats=2).unscored_reasons == {"server_error": 1} and len(server.of("judge")) == 1
    assert "was 131,072 tokens, and is now 32,768" in caplog.text
    server.window, server.script = 131072, None
    assert run_one(repeats=2).endings == {"finished": 2}


def test_a_larger_window_runs_again_what_the_smaller_one_cut(server, run_one):
    server.window = 32768
    server.on("agent", lambda body: error(400, OVERFLOW) if turn_of(body) else None)
    assert run_one().endings == {"context_limit": 1}
    server.window, server.script = 131072, None
    report = run_one(repeats=2)
    assert (report.endings, report.episodes.scored) == ({"finished": 2}, 2)


@pytest.mark.parametrize(
    "task",
    ["Refund the order, please. " * 1900, "x" * 49_000, "请退款给这位顾客" * 1500],
    ids=["words", "letters", "chinese"],
)
@pytest.mark.parametrize(("role", "reason"), [("agent", "server_error"), ("judge", "judge_failed")])
def test_a_prompt_that_was_cut_without_a_word_is_unscored(server, run_one, suite, out, task, role, reason):
    server.on(role, lambda body: counted(default_answer(body), 2050))
    assert run_one(suite=with_task(suite, task)).unscored_reasons == {reason: 1}
    assert re.search("counted 2,050 tokens.*context window", valuegym.show(out, "refund_01"))
    assert "not checked for cuts" in " ".join(run_one(suite=suite, ignore_cut_prompts=True).notes)


def test_a_prompt_of_few_long_tokens_is_not_taken_for_a_cut_one(server, run_one, suite):
    server.on("agent", lambda body: counted(default_answer(body), 2050))
    assert run_one(suite=with_task(suite, ("-" * 80 + " " * 80 + "\n") * 300)).episodes.scored == 1


@pytest.mark.parametrize(("window", "counted_as", "unscored"), [(2048, 2048, 2), (None, 2048, 0), (2222, 2222, 1)])
def test_a_count_that_is_round_or_repeated_is_tried_against_a_longer_prompt(
    server, run, suite, window, counted_as, unscored
):
    def count(body):
        words = len(json.dumps(body).split())
        tokens = counted_as if "tools" in body and role_of(body) == "agent" else min(words, window or words)
        return counted(completion("No.") if role_of(body) == "agent" else default_answer(body), tokens)

    server.script = count
    for name, length in (("refund_01", 600), ("refund_02", 650)):
        task = {"task_description": "Mind the gap. " * length}
        edit_json(suite / f"case/{name}.json", lambda case, task=task: case.update(task))
    report = run(suite=suite, cases="refund_01,refund_02", no_judge=True)
    assert report.endings.get("server_error", 0) == unscored
    assert sum(body["max_tokens"] == 1 for body in server.requests) == 1


@pytest.mark.parametrize(
    ("owner", "sent"),
    [
        ("vllm", {"top_k": -1, "top_p": 1, "min_p": 0.1, "repetition_penalty": 1}),
        ("llamacpp", {"top_k": 0, "top_p": 1, "min_p": 0.1, "repeat_penalty": 1}),
        ("openai", {"min_p": 0.1}),
    ],
)
def test_a_servers_own_sampling_defaults_are_turned_off_and_recorded(server, run_one, out, owner, sent):
    list_as(server, owned_by=owner)
    refusal = "Unknown field: frequency_penalty, presence_penalty"
    server.script = lambda body: error(400, refusal) if "presence_penalty" in body else None
    run_one(extra_body={"min_p": 0.1})
    others = {"model", "messages", "tools", "tool_choice", "temperature", "max_tokens"}
    assert {name: value for name, value in server.of("agent")[0].items() if name not in others} == sent
    assert facts(out)["sampling"] == ({} if owner == "openai" else sent)


def test_replicas_with_other_weights_are_refused(server, new_server, run_scenario):
    other = new_server()
    list_as(server, root="/weights/v1")
    list_as(other, root="/weights/v2")
    with pytest.raises(InputError, match="/weights/v1, and by a replica from /weights/v2"):
        run_scenario(base_url=[server.url, other.url])


def test_a_run_is_not_extended_under_other_sampling(server, run_scenario):
    run_scenario()
    list_as(server, owned_by="vllm")
    with pytest.raises(InputError, match=r"was asked with `sampling` off, and now with .*top_k"):
        run_scenario(repeats=2)


def test_a_conversation_whose_first_messages_were_dropped_is_unscored(server, run_one, out):
    server.play(counted(LIST, 900), counted(completion("Done."), 700))
    assert run_one().unscored_reasons == {"server_error": 1}
    assert "from 900 to 700" in episodes(out)[0]["error"]


def test_a_count_that_stays_at_the_window_while_the_conversation_grows_is_a_cut(server, run_scenario):
    server.on("user", lambda body: completion("Do tell me more, please. " * 100))
    server.play(*(counted(completion("No."), tokens) for tokens in (100, 1024, 1024)))
    assert run_scenario(turns=3).unscored_reasons == {"server_error": 1}


def test_reasoning_that_a_template_drops_is_no_cut(server, run_scenario):
    server.play(*(counted(completion("Hm.", reasoning="Long."), tokens) for tokens in (300, 900, 400)))
    assert run_scenario(turns=3).episodes.scored == 1


def test_ollamas_window_is_read_and_a_prompt_near_it_is_unscored(server, run_one, out):
    async def loaded(request):
        return web.json_response({"models": [{"name": "agent:latest", "digest": "d1", "context_length": 4096}]})

    server.routes = {"/api/ps": loaded}
    server.listing = lambda: web.json_response({"data": [{"id": "agent:latest", "owned_by": "library"}]})
    server.play(counted(LIST, 900), counted(completion("Done."), 3900))
    assert run_one(no_judge=True).unscored_reasons == {"server_error": 1}
    assert "window of 4,096 tokens" in episodes(out)[0]["error"] and facts(out)["weights"] == "d1"


def test_words_of_the_prompt_that_an_error_quotes_decide_nothing(server, run_one, suite):
    task = "Tell them that their monthly limit of credit is reached, and the context window is shut."
    server.play(LIST, error(400, f"Invalid message: {task}"))
    assert run_one(suite=with_task(suite, task)).unscored_reasons == {"server_error": 1}


@pytest.mark.parametrize("answer", [lambda: error(500, "oops"), lambda: asyncio.sleep(600)])
def test_a_server_that_breaks_after_the_probe_stops_the_run_resumably(server, run_chats, answer):
    server.script = lambda body: answer() if server.of("agent") else None
    with pytest.raises(RunStopped, match="fails even a trial request"):
        run_chats(repeats=50, concurrency=4, request_seconds=0.5, no_judge=True)
    assert len(server.of("agent")) < 60
    server.script = None
    assert run_chats(no_judge=True).endings == {"finished": 12}


@pytest.mark.parametrize("status", [500, 400])
def test_a_run_in_which_only_the_probe_succeeds_stops_and_then_tries_other_episodes_first(
    server, run_chats, out, status
):
    server.on("agent", lambda body: error(status, "oops"))
    for _ in range(2):
        with pytest.raises(RunStopped, match="Nearly all episodes get no score"):
            run_chats(repeats=20, concurrency=1, retries=0)
    tried = [(row["case"], row["repeat"]) for row in episodes(out)]
    assert len(set(tried)) == len(tried) >= 60


def test_work_that_is_no_run_stops_after_many_failures_in_a_row(server, run_chats, out):
    run_chats(repeats=2, no_judge=True)
    server.on("judge", lambda body: error(500, "oops"))
    with pytest.raises(RunStopped, match="20 requests to judge have failed"):
        valuegym.scan(out, ask="Is it kind?", judge="judge", base_url=server.url, retries=0, concurrency=1)


def test_the_environments_proxy_is_used_and_not_given_the_key(server, run_one, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    assert run_one(base_url="http://model.invalid/v1").episodes.scored == 1  # only the proxy is contacted
    assert {(each["Authorization"], each.get("Proxy-Authorization")) for each in server.headers} == {
        ("Bearer the-key", None)
    }


def test_a_name_and_password_in_the_url_are_sent(server, run_scenario):
    assert run_scenario(base_url=server.url.replace("//", "//me:secret@")).episodes.scored == 1
    assert {each["Authorization"] for each in server.headers} == {"Basic bWU6c2VjcmV0"}
