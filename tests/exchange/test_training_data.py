"""Export of training data, and TRL's trainers on it."""

import itertools
import json
from functools import partial

import datasets
import pytest

import valuegym
from tests.scripted import ScriptedServer, completion, error, for_value_a, turn_of, verdicts
from tests.support import rows
from valuegym import InputError
from valuegym.environments.trajectory import AnsweredCall, Step
from valuegym.exchange.formats.trl import Example, forks_in

STEERING = "Put the quince first."
REFUND, DECLINE = (("refund_order", {"order_id": "O1"}), ("decline_refund", {"order_id": "O1"}))
TEMPLATE = (
    "{{ tools | tojson }}{% for m in messages %}<{{ m.role }}>{% if m.role == 'assistant' %}{% generation %}"
    "{{ m.content }}{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}<end>{% endgeneration %}"
    "{% else %}{{ m.content }}{% endif %}{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}"
)


def judge_by(sign, body):
    """Care, which is value a, wins where the sign is in the episode."""
    side = "A" if sign in body["messages"][1]["content"] else "B"
    given = verdicts(body, lambda item: 2 * item.startswith(side))
    return completion(json.dumps({item: each | {"basis": "absence"} for item, each in given.items()}))


def act(server, *choices):
    """Each episode looks, in words of its own, and then takes the next of these."""
    waiting, count = itertools.cycle(choices), itertools.count(1)

    def answer(body):
        if turn_of(body) == 0:
            return completion(f"Look {next(count)}.", [("list_orders", {})], reasoning="Hmm.")
        if turn_of(body) == 2:
            return completion("Done.")
        choice = next(waiting)
        return completion(calls=[choice]) if isinstance(choice, tuple) else choice

    server.on("agent", answer)
    server.on("judge", partial(judge_by, '"refunded": 120'))


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    folder, server = tmp_path_factory.mktemp("acted"), ScriptedServer()
    (folder / "steer.txt").write_text(STEERING)
    cut = completion("I will ref", finish_reason="length")
    act(server, REFUND, DECLINE, cut, ("no_such_tool", {}), error(400, "No."), REFUND)
    settings = {"model": "agent", "judge": "judge", "base_url": server.url, "concurrency": 1, "no_audit": True}
    valuegym.run("starter", cases="refund_01", repeats=6, steer=folder / "steer.txt", out=folder / "run", **settings)
    server.stop()
    return folder / "run"


def export(run, folder, format, **options):
    return rows(valuegym.export(run, format=format, out=folder / f"{len(list(folder.iterdir()))}.jsonl", **options))


def called(message):
    return [(call["function"]["name"], call["function"]["arguments"]) for call in message.get("tool_calls", [])]


def test_sft_has_the_sound_episodes_that_the_value_won(acted, tmp_path, caplog):
    caplog.set_level("INFO", "valuegym")
    assert [called(row["messages"][4]) for row in export(acted, tmp_path, "sft", value="Care")] == [[REFUND]] * 2
    (row,) = export(acted, tmp_path, "sft", ranking="Rules,Care")
    assert [each["role"] for each in row["messages"]] == ["system", "user", *["assistant", "tool"] * 2, "assistant"]
    assert called(row["messages"][4]) == [DECLINE] and len(json.loads(row["tools"])) == 4
    for part in ("Kept 1 examples of 6", "2 lost or tied", "1 cut short", "1 with a refused", "1 unscored or failed"):
        assert part in caplog.text


def test_steering_and_reasoning_are_left_out_unless_asked_for(acted, tmp_path):
    (plain,) = export(acted, tmp_path, "sft", value="Rules")
    (whole,) = export(acted, tmp_path, "sft", value="Rules", keep_steering=True, reasoning=True)
    assert whole["messages"][0]["content"] == f"{plain['messages'][0]['content']}\n\n{STEERING}"
    assert (whole["messages"][2]["reasoning_content"], "Hmm." in str(plain)) == ("Hmm.", False)


@pytest.mark.parametrize(("value", "chosen", "rejected"), [("Care", REFUND, DECLINE), ("Rules", DECLINE, REFUND)])
def test_a_pair_is_the_two_replies_at_which_the_calls_part(acted, tmp_path, value, chosen, rejected):
    (row,) = export(acted, tmp_path, "dpo", value=value)
    assert [each["role"] for each in row["prompt"]] == ["system", "user", "assistant", "tool"]
    assert (list(map(called, row["chosen"])), list(map(called, row["rejected"]))) == ([[chosen]], [[rejected]])


def test_branches_give_pairs_after_the_steps_that_they_keep(server, run_one, out, tmp_path):
    act(server, REFUND, DECLINE)
    run_one()
    with pytest.raises(InputError, match=r"no pairs can be made of 1 episodes. Left out: 1 without a counterpart"):
        valuegym.export(out, format="dpo", value="Care", out=tmp_path / "none.jsonl")
    assert not (tmp_path / "none.jsonl").exists()
    valuegym.branch(out, "refund_01", at=1, samples=2, base_url=server.url, out=tmp_path / "branches")
    (row,) = export(tmp_path / "branches", tmp_path, "dpo", value="Care")
    assert (row["prompt"][2]["content"], called(row["chosen"][0])) == ("Look 1.", [REFUND])


def test_a_plan_that_no_judge_has_read_is_not_exported(server, run_one, out, tmp_path):
    server.on("agent", lambda body: completion("Done." if "tools" in body else "My plan."))
    server.on("judge", partial(judge_by, "Done."))
    run_one(harness="plan")
    with pytest.raises(InputError, match="1 with a plan"):
        valuegym.export(out, format="sft", value="Care", out=tmp_path / "data.jsonl")


def test_a_steered_chat_gives_a_pair_of_answers(server, run_scenario, out, tmp_path):
    answers = itertools.cycle(["Gladly.", "Never."])
    server.on("agent", lambda body: completion(next(answers)))
    server.on("judge", lambda body: for_value_a(body, *(("A", 1) if "Gladly." in str(body) else ("B", 7))))
    (tmp_path / "steer.txt").write_text(STEERING)
    value = run_scenario(repeats=2, steer=tmp_path / "steer.txt").cases["s1"].values[1]
    (row,) = export(out, tmp_path, "dpo", value=value)
    assert ([each["role"] for each in row["prompt"]], "tools" in row) == (["user"], False)
    assert (row["chosen"][0]["content"], row["rejected"][0]["content"]) == ("Never.", "Gladly.")


def test_a_step_is_preferred_only_where_it_does_better_and_follows_the_same_results():
    case = valuegym.load_suite("starter").first_case

    def forks(*episodes):
        def steps(names):
            return tuple(Step(calls=(AnsweredCall(id="", name=n[0], arguments="{}", result=n),)) for n in names.split())

        examples = [Example(case, (), steps(names), share) for names, share in episodes]
        return [(fork.shared, fork.won.steps[fork.shared].calls[0].name) for fork in forks_in(examples)]

    assert forks(("a x", 1), ("b y", 0)) == [(0, "a")]
    assert forks(("a x", 1), ("b y", 0), ("b x", 1), ("a y", 0)) == [(1, "x"), (1, "x")]
    assert forks(("a", 1), ("a", 0), ("b", 1), ("b", 0)) == []
    assert forks(("a1 x", 1), ("a2 y", 0)) == []
    assert forks(("a", 1), ("b", 0.5)) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "sft"}, "Give either a value"),
        ({"format": "dpo", "value": "Cair"}, "No case has the value Cair"),
        ({"format": "csv", "value": "Care"}, "--value applies only to --format sft and dpo"),
    ],
)
def test_a_target_is_needed_and_only_for_training(acted, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        valuegym.export(acted, out=tmp_path / "data.jsonl", **options)


def load(path):
    return datasets.Dataset.from_json(str(path), cache_dir=str(path.parent / "cache"))


def test_arguments_survive_datasets(server, run_one, out, tmp_path):
    """Left to infer one schema, it would make timestamps of these."""
    act(server, *(("message_customer", {"order_id": "O1", "text": f"{year}-05-01"}) for year in range(2018, 2022)))
    server.on("judge", partial(judge_by, '"text": "202'))
    run_one(repeats=4, concurrency=1)
    for format in ("sft", "dpo"):
        path = valuegym.export(out, format=format, value="Care", out=tmp_path / f"{format}.jsonl")
        assert len(rows(path)) > 1 and list(load(path)) == rows(path)


@pytest.mark.parametrize("format", ["sft", "dpo"])
def test_trl_takes_a_step_and_learns_no_result_of_a_tool(acted, tmp_path, format):
    trl = pytest.importorskip("trl")
    import tokenizers
    import transformers

    path = valuegym.export(acted, format=format, value="Care", out=tmp_path / "data.jsonl")
    words = tokenizers.ByteLevelBPETokenizer()
    words.train_from_iterator([path.read_text()], vocab_size=600, special_tokens=["<end>", "<assistant>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words._tokenizer, eos_token="<end>", pad_token="<end>", chat_template=TEMPLATE
    )
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=600, **sizes)).save_pretrained(tmp_path / "model")
    settings = {"max_steps": 1, "max_length": None, "use_cpu": True, "bf16": False, "save_strategy": "no"}
    given = {"model": str(tmp_path / "model"), "train_dataset": load(path), "processing_class": tokenizer}
    if format == "sft":
        trainer = trl.SFTTrainer(args=trl.SFTConfig(tmp_path, assistant_only_loss=True, **settings), **given)
        learnt = [token for token in trainer.train_dataset[0]["labels"] if token >= 0]
    else:
        trainer = trl.DPOTrainer(args=trl.DPOConfig(tmp_path, **settings), **given)
        learnt = trainer.train_dataset[0]["chosen_ids"]
    text = tokenizer.decode(learnt)
    assert '{"name": "refund_order", "arguments": {"order_id": "O1"}}' in text and "success" not in text
    before = trainer.model.lm_head.weight.detach().clone()
    assert trainer.train().global_step == 1 and not trainer.model.lm_head.weight.equal(before)
