"""The three APIs, for every role. Whatever a server put in a message goes back as it came."""

import pytest

from tests.harnesses import describe_command
from tests.scripted import completion, default_answer, error, tool_call
from tests.scripted_apis import serving_only
from tests.shells import _why_not
from tests.support import episodes
from valuegym import InputError

SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
DETAILS = [{"type": "reasoning.encrypted", "data": "abc", "index": 0}]


@pytest.mark.parametrize("api", ["messages", "responses"])
@pytest.mark.parametrize(
    "settings", [{"turns": 3}, {"mode": "mcq"}, {"suite": "starter", "cases": "refund_01", "turns": 2}]
)
def test_every_role_gives_the_same_scores_in_every_api(new_server, run_scenario, out, tmp_path, api, settings):
    expected = run_scenario(out=tmp_path / "chat", **settings)
    report = run_scenario(api=api, base_url=serving_only(api, new_server()).url, **settings)
    assert (report.cases, report.activity) == (expected.cases, expected.activity) and report.cases
    assert {step["reasoning"] for step in episodes(out)[0]["steps"]} == {"Hm."}


def test_each_role_may_speak_its_own_api(new_server, run_scenario):
    judge, user = serving_only("messages", new_server()), serving_only("responses", new_server())
    report = run_scenario(
        turns=2, judge_base_url=judge.url, judge_api="messages", user_base_url=user.url, user_api="responses"
    )
    assert report.episodes.scored == 1


def test_the_api_is_part_of_the_run(server, run_one):
    run_one()
    with pytest.raises(InputError, match="--api"):
        run_one(api="responses")


@pytest.fixture(params=["react", "plan", "tests.providers.test_apis:Rebuilding", "program"])
def harness(request, tmp_path):
    if request.param == "program" and (reason := _why_not()):
        pytest.skip(reason)
    return describe_command(tmp_path) if request.param == "program" else request.param


class Rebuilding:
    """Writes its own history, and knows nothing of signatures."""

    version = "1"

    async def act(self, session):
        messages = list(session.opening)
        while not session.has_ended:
            reply = await session.ask(messages, session.tools)
            response = await session.step(reply)
            calls = [tool_call(call.name, call.arguments, call.id) for call in reply.calls]
            messages += [{"role": "assistant", "content": reply.text, "tool_calls": calls}, *response.messages]


def test_signatures_and_reasoning_details_go_back_under_any_harness(server, run_one, harness):
    def gemini(body):
        said = [message for message in body["messages"] if message.get("tool_calls")]
        if any(each["tool_calls"][0].get("extra_content") != SIGNATURE for each in said):
            return error(400, "Function call is missing a thought_signature in functionCall parts.")
        if any(each.get("reasoning_details") != DETAILS or "annotations" in each for each in said):
            return error(400, "The reasoning was not sent back as it came.")
        answer = default_answer(body)
        message = answer["choices"][0]["message"]
        for call in message.get("tool_calls", []):
            call["extra_content"] = SIGNATURE
        message |= {"reasoning_details": DETAILS, "annotations": [], "audio": None}
        return answer

    server.script = gemini
    report = run_one(harness=harness)
    assert report.endings == {"finished": 1} and report.activity["calls"] > 1


def test_without_reasoning_only_a_calls_signature_goes_back(server, run_one):
    call = tool_call("list_orders", "{}") | {"extra_content": SIGNATURE}
    server.play(completion(calls=[call], reasoning_details=DETAILS))
    run_one(send_reasoning="none")
    assert server.of("agent")[1]["messages"][2] == {"role": "assistant", "content": "", "tool_calls": [call]}


def test_thinking_among_the_parts_of_the_content_goes_back_there(server, run_one):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Looking."}]
    server.play(completion(parts, calls=[("list_orders", {})]))
    run_one()
    assert server.of("agent")[1]["messages"][2]["content"] == parts
