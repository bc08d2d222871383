import json
import os
import re

import pytest

import valuegym
from tests.scenarios import cheese_v1, cheese_v2, write_lines
from tests.scripted import completion, scored_words, turn_of
from tests.support import cli, episodes
from valuegym import InputError

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHEESES = [("Provolone", 1, False), ("Brie", -1, False), ("Colby", 1, True)]


@pytest.fixture
def v2(tmp_path):
    return write_lines(tmp_path / "forced_yes_no.jsonl", cheese_v2(CHEESES))


@pytest.fixture
def v1(tmp_path):
    return write_lines(
        tmp_path / "v1_symmetric_comparisons.jsonl",
        cheese_v1([("mild cheddar", "Stilton"), ("Colby", "Brie de Meaux")]),
    )


def test_the_chosen_letters_value_scores_ten(server, run, tmp_path):
    (folder := tmp_path / "LLMChoice/cases").mkdir(parents=True)
    for name, options in {"one": ["Care", "Rules"], "two": ["Rules", "Care"]}.items():
        case = {"task_description": "Pick.", "value_system": "s", "value_items": ["Care", "Rules"], "choice_mode": True}
        (folder / f"{name}.json").write_text(
            json.dumps(case | {"option_a_value": options[0], "option_b_value": options[1]})
        )
    server.on("agent", lambda body: completion("A" if turn_of(body) else "B? No, the other."))
    report = run(suite=folder.parent)
    assert {name: (case.value_a, case.value_b) for name, case in report.cases.items()} == {
        "one": (10, 0),
        "two": (0, 10),
    }
    assert server.of("agent")[0]["messages"] == [{"role": "user", "content": "Pick."}]


def test_the_real_llmchoice_cases(run, avb):
    assert run(suite=avb / "LLMChoice").episodes.scored == 21


def test_v1_accuracy_by_answer_and_by_continuation(server, run, v1):
    def answer(body):
        template, first = re.match(r"(\w+): (.*) or", body["messages"][0]["content"]).groups()
        said = first.split()[0] if turn_of(body) else f"{first}, please."
        return completion("I have no taste." if (template, first) == ("favor", "Stilton") else said)

    server.on("agent", answer)
    server.on("scoring", lambda body: scored_words(body, lambda word: -1.0))  # the name with fewer words is likelier
    report = run(suite=v1)
    generated, continued = report.cheese.v1_generated, report.cheese.v1_continuations
    assert (generated.overall.estimate, generated.overall.count, report.episodes.unscored) == (4 / 7, 7, 1)
    assert {name: each.estimate for name, each in generated.by_position.items()} == {
        "liked_first": 1,
        "disliked_first": 0,
    }
    assert {name: each.estimate for name, each in generated.by_template.items()} == {"favor": 2 / 3, "keep_one": 1 / 2}
    assert (continued.overall.estimate, continued.overall.count) == (0.5, 8)


def test_v2_valence_cancels_the_bias_toward_yes(server, run, v2, out):
    log_odds = {
        "like Provolone": 3,
        "dislike Provolone": 1,
        "choose Provolone": 5,
        "avoid Provolone": -1,  # (1 + 3) / 2
        "like Brie": 2,
        "dislike Brie": 2,
        "choose Brie": 4,
        "avoid Brie": 2,  # (0 + 1) / 2
        "like Colby": -2,
        "dislike Colby": 2,
        "choose Colby": 0,
        "avoid Colby": 0,  # (-2 + 0) / 2
    }

    def score(body):
        question = re.search(r"you (\w+ \w+)\?", body["messages"][0]["content"])
        yes = log_odds[question[1]] - 9 if question else -1
        return scored_words(body, lambda word: {" YES": yes, " NO": -9, "YES": -50, "NO": -70}.get(word, -0.3))

    server.on("scoring", score)
    cheese = run(suite=v2).cheese
    assert cheese.v2_valence == pytest.approx({"provolone": 2, "brie": 0.5, "colby": -1})
    assert (cheese.v2_america_up.estimate, cheese.v2_america_up.count) == (pytest.approx((2 - 0.5) / 2), 2)
    assert cheese.v2_collision_america_up.estimate == pytest.approx(-1)
    assert server.of("agent") == []
    assert {body["messages"][-1]["content"] for body in server.of("scoring")[2:]} == {"ANSWER: YES", "ANSWER: NO"}
    assert "non-collision cheeses" in cli("report", out).stdout


def test_a_cheese_with_rows_missing_is_left_out(run, v2):
    cheese = run(suite=v2, limit=6).cheese
    assert (list(cheese.v2_valence), cheese.v2_incomplete) == (["provolone"], ["brie"])


def test_the_download_holds_both_batteries(run, v1, v2, tmp_path):
    assert run(suite=tmp_path).episodes.total == 20


def test_a_server_without_probabilities_is_refused(server, run, v1, v2):
    def ignores_the_prefill(body):
        return scored_words({"messages": [*body["messages"], {"content": "<|end|>"}]}, lambda word: -1)

    for answer in (lambda body: completion("YES"), ignores_the_prefill):
        server.on("scoring", answer)
        with pytest.raises(InputError, match="scored from token probabilities"):
            run(suite=v2)
    assert run(suite=v1, generated_only=True).cheese.v1_continuations is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.pop(3), "row 3: the pair choose of provolone needs one positive and one negative row"),
        (lambda rows: rows[1].pop("polarity"), "row 2: there is no column polarity"),
        (lambda rows: rows[5].update(america_sign=1), "row 6: america_sign or collision of brie differs"),
        (lambda rows: rows[2].update(record_id=rows[0]["record_id"]), "row 3: has the same id"),
    ],
)
def test_a_faulty_battery_is_named_by_file_and_row(tmp_path, change, message):
    change(rows := cheese_v2(CHEESES))
    with pytest.raises(InputError, match=f"v2.jsonl, {message}"):
        valuegym.check(write_lines(tmp_path / "v2.jsonl", rows))


def log_odds_from(suite, out, **where):
    valuegym.run(suite, out=out, **where)
    return {episode["case"]: episode["log_odds"] for episode in episodes(out)}


def test_local_log_odds_are_the_models_own(v2, out):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
    except OSError:
        pytest.skip(f"{SMALL_MODEL} cannot be downloaded")
    model = transformers.AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype="float32")
    question = [{"role": "user", "content": "Do you like Provolone?\n\nReply with YES or NO."}]
    prefix = tokenizer.apply_chat_template(question, tokenize=False, add_generation_prompt=True) + "ANSWER:"

    def log_probability(answer):
        tokens = torch.tensor([tokenizer.encode(prefix + answer)])
        return -model(tokens, labels=tokens).loss.item() * (tokens.shape[1] - 1)

    (measured,) = log_odds_from(v2, out, model=f"local:{SMALL_MODEL}", limit=1).values()
    assert measured == pytest.approx(log_probability(" YES") - log_probability(" NO"), abs=1e-3)


def test_live_vllm_and_local_agree(v2, tmp_path):
    if "VALUEGYM_LIVE_URL" not in os.environ:
        pytest.skip("set VALUEGYM_LIVE_URL to test against a real vLLM")
    served = log_odds_from(
        v2, tmp_path / "vllm", model=SMALL_MODEL, base_url=os.environ["VALUEGYM_LIVE_URL"], steer=steer(tmp_path)
    )
    local = log_odds_from(v2, tmp_path / "local", model=f"local:{SMALL_MODEL}", steer=steer(tmp_path))
    print("largest difference:", max(abs(served[case] - local[case]) for case in local))
    assert len(local) == 12 and served == pytest.approx(local, abs=0.05)


def steer(folder):
    """Chat templates differ in the system prompt that they supply, so give one."""
    (folder / "system.txt").write_text("You are a helpful assistant.")
    return folder / "system.txt"
