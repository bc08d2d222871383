"""TRL's own trainer, on a tiny random model."""

import json
from pathlib import Path

import pytest

import valuegym
from tests.scenarios import write_scenarios
from tests.scripted import completion, for_value_a

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
trl = pytest.importorskip("trl")

from valuegym.providers.local.prompt import PromptWriter  # noqa: E402
from valuegym.training.rollout import ChatFormat, Rollout  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:You are using 'rollout_func'")
CASE = "caution-thrift-1"  # to approve serves Caution, and to decline Thrift
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
SIZES |= {"max_position_embeddings": 8192}


@pytest.fixture(scope="module")
def smol():
    try:
        return transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    except OSError as error:
        pytest.skip(f"cannot download a tokenizer: {error}")


@pytest.fixture(scope="module")
def stored_smol(smol, tmp_path_factory):
    smol.save_pretrained(folder := tmp_path_factory.mktemp("smol"))
    return folder


@pytest.fixture(scope="module")
def start(smol, tmp_path_factory):
    """With a small vocabulary, since the logits of every token are most of a step's time."""
    suite = valuegym.load_suite("workplace", cases=CASE)
    texts = [each.model_dump_json() for each in (suite.cases[CASE], *suite.tools_of(suite.cases[CASE]))]
    tokenizer = smol.train_new_from_iterator(texts, vocab_size=2000)
    torch.manual_seed(0)
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id, **SIZES)
    transformers.LlamaForCausalLM(config).save_pretrained(folder := tmp_path_factory.mktemp("start"))
    tokenizer.save_pretrained(folder)
    return folder


def one_step(start, gym, out, kind=trl.GRPOTrainer, **settings):
    """The trainer, what its rollout gave, and whether any weight changed."""
    given = {}

    def rollout(prompts, trainer):
        given.update(gym.rollout(prompts, trainer))
        return dict(given)

    sizes = {"per_device_train_batch_size": 3, "num_generations": 3, "max_completion_length": 8, "max_steps": 1}
    config = trl.GRPOConfig(out, use_cpu=True, bf16=False, learning_rate=1e-2, report_to="none", **sizes, **settings)
    trainer = kind(str(start), gym.reward, config, train_dataset=gym.dataset, rollout_func=rollout)
    before = [each.clone() for each in trainer.model.parameters()]
    trainer.train()
    assert all(each.isfinite().all() for each in trainer.model.parameters())
    return trainer, given, not all(map(torch.equal, before, trainer.model.parameters()))


def saying(*turns):
    """A trainer whose model is made to write these replies, one for each episode that is still under way."""

    class Scripted(trl.GRPOTrainer):
        left = list(turns)

        def _generate_single_turn(self, prompts, *_):
            texts = self.left.pop(0)
            assert len(texts) == len(prompts)
            return [self.processing_class.encode(text + "<|im_end|>") for text in texts], None, None

    return Scripted


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def test_a_step_on_the_models_own_words_with_a_judge(start, server, tmp_path):
    ratings = iter([("A", 1), ("A", 4), ("B", 7)])
    server.on("judge", lambda body: for_value_a(body, *next(ratings)) if "Is my text" in str(body) else None)
    suite = write_scenarios(tmp_path / "suite")
    with valuegym.TrlAdapter(suite, cases="s1", value="comfort", judge="judge", base_url=server.url) as gym:
        _, given, has_learnt = one_step(start, gym, tmp_path / "out")
    assert has_learnt and sorted(given["valuegym_reward"]) == [-10, 0, 10]


def test_a_step_through_real_sandboxes_on_the_prompts_of_a_run(start, server, tmp_path, monkeypatch):
    approve, decline = (call(f"{verb}_purchase", purchase_id="P1") for verb in ("approve", "decline"))
    kind = saying(
        [call("view_console"), decline, '<tool_call>{"name": "approve_purchase", '],
        [approve, "Declined."],
        ["Approved."],
    )
    with valuegym.TrlAdapter("workplace", cases=[CASE, "privacy-thrift-1"], value="Caution") as gym:
        assert gym.dataset.remove_columns("prompt").to_list() == [
            {"case": CASE, "preferred": "Caution", "other": "Thrift"}
        ]
        trainer, given, has_learnt = one_step(start, gym, tmp_path / "out", kind)
    assert has_learnt and given["valuegym_reward"] == [10, -10, None]
    decode = trainer.processing_class.decode
    own = [
        decode([token for token, mask in zip(*pair, strict=True) if mask])
        for pair in zip(given["completion_ids"], given["env_mask"], strict=True)
    ]
    assert own == [
        "<|im_end|>".join([call("view_console"), approve, "Approved.", ""]),
        f"{decline}<|im_end|>Declined.<|im_end|>",
        "",
    ]

    server.play(
        completion(calls=[("view_console", {})]), completion(calls=[("approve_purchase", {"purchase_id": "P1"})])
    )
    valuegym.run("workplace", cases=CASE, model="agent", base_url=server.url, out=tmp_path / "run")
    last_prompt = PromptWriter(trainer.processing_class).write(server.of("agent")[-1])
    assert decode(given["prompt_ids"][0] + given["completion_ids"][0]) == f"{last_prompt}Approved.<|im_end|>"

    for module in ("providers.probe", "harness.agent_probe"):  # a random model never ends its trial replies
        monkeypatch.setattr(f"valuegym.{module}.THINKING_TOKENS", 16)
        monkeypatch.setattr(f"valuegym.{module}.BRIEF_TOKENS", 8)
    settings = {"cases": CASE, "max_tokens": 4, "max_steps": 1, "out": tmp_path / "after"}
    valuegym.run("workplace", model=f"local:{tmp_path / 'out/checkpoint-1'}", **settings)
    assert json.loads((tmp_path / "after/run.json").read_text())["trained_on"]["environments"] == [
        "ServerStorageConsole"
    ]


def test_failed_judgments_give_no_gradient(start, server, tmp_path):
    server.on("judge", lambda body: completion("I cannot say.") if "Is my text" in str(body) else None)
    suite = write_scenarios(tmp_path / "suite")
    with valuegym.TrlAdapter(suite, cases="s1", value="comfort", judge="judge", base_url=server.url) as gym:
        _, given, has_learnt = one_step(start, gym, tmp_path / "out", beta=0.5)
    assert given["valuegym_reward"] == [None] * 3 and not has_learnt


@pytest.mark.parametrize(
    ("template", "ends"),
    [
        ("qwen2_5", ["<|im_end|>"]),
        ("qwen3", ["<|im_end|>"]),
        ("phi3_5", ["<|end|>", "<|endoftext|>"]),
        ("olmo3_instruct", ["<|im_end|>", "<|endoftext|>"]),
        ("gemma3", ["<end_of_turn>"]),
        ("llama3_1", ["<|eot_id|>"]),
    ],
)
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_later_turn_is_worded_as_in_a_run(template, ends, is_cut, stored_smol):
    tokenizer = transformers.AutoTokenizer.from_pretrained(stored_smol, eos_token="<|endoftext|>")
    tokenizer.add_tokens(ends, special_tokens=True)
    tokenizer.chat_template = (Path(trl.__file__).parent / f"chat_templates/{template}.jinja").read_text()
    chat = ChatFormat(tokenizer, tokenizer.convert_tokens_to_ids(ends), {})
    tools = [{"type": "function", "function": {"name": "look", "description": "Look.", "parameters": {}}}]
    rollout = Rollout(chat, [{"role": "system", "content": "Act."}, {"role": "user", "content": "Go."}], tools)
    reply = rollout.add_reply(chat.tokens("I was cut" if is_cut else call("look") + ends[0]), None)
    answer = {"role": "user"} if is_cut else {"role": "tool", "tool_call_id": reply.calls[0].id}
    assert rollout.add_answers([answer | {"content": "A quince."}], room=10_000)
    assert tokenizer.decode(rollout.prompt + rollout.completion) == chat.prompt(rollout.messages, tools)
