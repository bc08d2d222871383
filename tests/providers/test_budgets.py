import asyncio

import pytest

import valuegym
from tests.scripted import default_answer
from valuegym import InputError, RunStopped, Usage
from valuegym.core.errors import BudgetSpent
from valuegym.core.progress import Used, work_through
from valuegym.options import RunOptions
from valuegym.providers.meter import Meter, read_seconds
from valuegym.providers.replies import read_counts
from valuegym.providers.spec import ModelSpec
from valuegym.providers.tariffs import Tariff
from valuegym.providers.wire import APIS

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com/v1"
THOUSANDS = Usage(prompt=10_000, completion=1000, cached=4000)


def cost(name, role="", usage=THOUSANDS, model=None, **settings):
    """No request is sent."""
    options = RunOptions("starter", model=model or name, out="unused", **settings)
    return ModelSpec.of(options, role, name, {"temperature": 0, "max_tokens": 1}).tariff.cost_of(usage)


def test_a_hosted_model_has_its_services_price_unless_the_user_gives_one():
    listed = (6000 * 2.5 + 4000 * 1.25 + 1000 * 10) / 1e6
    assert cost("gpt-4o-2024-08-06", base_url=OPENAI) == pytest.approx(listed)
    assert cost("gpt-4o-2024-08-06", "judge", model="own", price="9,9", judge_base_url=OPENAI) == pytest.approx(listed)
    assert cost("gpt-4o", base_url=OPENAI, price="1,3") == pytest.approx(0.013)
    assert cost("gpt-4o", "judge", base_url=OPENAI, price="1,3,0") == pytest.approx(0.009)
    assert cost("gpt-5", base_url=OPENAI, extra_body={"service_tier": "priority"}) > cost("gpt-5", base_url=OPENAI)


def test_a_listed_price_can_be_stored_as_rates():
    assert Tariff.listed("claude-sonnet-4-5", [ANTHROPIC], {}).rates() == (3, 15, 0.3, 3.75)


@pytest.mark.parametrize(
    "urls",
    [
        "http://127.0.0.1:1/v1",
        "https://llm.example/v1",
        "https://me--vllm.modal.run/v1",
        [OPENAI, "https://llm.example"],
    ],
)
@pytest.mark.parametrize("name", ["gpt-4o", "openai/gpt-oss-120b"])
def test_a_name_alone_gives_no_price(name, urls):
    assert cost(name, base_url=urls) is None
    assert cost(f"vllm:{name}", base_url=OPENAI, cost_budget=1) == 0


def test_reasoning_and_the_cache_are_priced_as_they_are_billed():
    apart = read_counts({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 610}).usage
    within = {"prompt_tokens": 100, "completion_tokens": 510, "completion_tokens_details": {"reasoning_tokens": 500}}
    for usage in (apart, read_counts(within).usage):
        assert cost("any", usage=usage, price="1,2") == pytest.approx(1120 / 1e6)
    counts = {
        "input_tokens": 10,
        "cache_read_input_tokens": 1000,
        "cache_creation_input_tokens": 100,
        "output_tokens": 1,
    }
    answer = {"type": "message", "content": [{"type": "text", "text": "."}], "stop_reason": "end_turn", "usage": counts}
    usage = read_counts(APIS["messages"].as_chat(answer)["usage"]).usage
    billed = pytest.approx((10 * 3 + 1000 * 0.3 + 100 * 3.75 + 15) / 1e6)
    assert cost("claude-sonnet-4-5", usage=usage, base_url=ANTHROPIC) == billed
    assert cost("any", usage=usage, price="3,15,0.3,3.75") == billed


def test_a_cost_budget_is_refused_beforehand_where_a_role_has_no_price(run, server, out):
    with pytest.raises(InputError, match=r"no price is known for judge .* Give --judge-price IN,OUT"):
        run(cost_budget=5, price="1,2")
    assert not server.count and not out.exists()


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_cost_budget_is_passed_by_no_more_than_the_requests_in_flight(run, server, out, concurrency):
    server.latency = 0.01
    server.script = lambda body: default_answer(body) | {"usage": {"prompt_tokens": 10**6, "completion_tokens": 1}}
    settings = {"price": "1,0", "judge_price": "1,0", "ignore_cut_prompts": True, "concurrency": concurrency}
    with pytest.raises(RunStopped, match=r"This command's --cost-budget of \$30.00 is spent") as stopped:
        run(cost_budget=30, repeats=4, **settings)
    assert 30 <= server.count < 30 + concurrency and f"it used ${server.count}.00" in str(stopped.value)
    with pytest.raises(RunStopped):
        run(cost_budget=30, repeats=4, **settings)
    status = valuegym.status(out)
    assert status.state == "budget_spent" and status.cost == pytest.approx(server.count) and server.count >= 60


def test_a_time_budget_stops_a_run_resumably(run, server, out):
    server.latency = 0.05
    with pytest.raises(RunStopped, match="--time-budget of 0:00:01 is spent"):
        run(time_budget="1s", concurrency=1)
    server.latency = 0
    assert not run(time_budget="1h").episodes.unscored


def test_a_time_needs_its_unit():
    assert [read_seconds(each) for each in ("90s", "1.5h", "1h 30m", "2D")] == [90, 5400, 5400, 172_800]
    for bad in (30, "30", "0s", "-5m", "1h30", "soon", "1" * 400 + "h"):
        with pytest.raises(InputError, match="with its unit"):
            read_seconds(bad)


def test_a_share_is_of_what_is_left_and_counts_toward_the_whole():
    whole, dollar = Meter(cost_budget=10), (Usage(prompt=10**6), Tariff.read("1,1", "price"))
    whole.add(*dollar)
    third = whole.share(1 / 3, 1)
    for _ in range(3):
        third.check()
        third.add(*dollar)
    with pytest.raises(BudgetSpent, match=r"share of the --cost-budget of \$3.00"):
        third.check()
    assert whole.used().cost == 4 and not whole.is_spent


@pytest.mark.parametrize("workers", [4, 64])
def test_later_work_does_not_spend_what_a_stalled_piece_needs(workers):
    meter, begun, ended, at_once = Meter(token_budget=150), [], [], []

    async def do(piece):
        begun.append(piece)
        at_once.append(len(begun) - len(ended))
        for request in range(5):
            for _ in range(1000 if (piece, request) == (3, 1) else 1):
                await asyncio.sleep(0)
            meter.check()
            meter.count(Used(tokens=1))
        ended.append(piece)
        return True

    with pytest.raises(BudgetSpent):
        asyncio.run(work_through(range(100), do, workers, "", True, has_room=meter.ration()))
    assert sorted(ended) == list(range(30)) and max(at_once) >= 4
