"""Resuming and extending a generation, and what is refused."""

import asyncio
import json
import shutil
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from tests.scripted import completion, role_of
from tests.scripted_generation import ONE_PAIR, VALUES, cache, half_unrealistic, script, sent, table
from tests.support import Forked, edit_json, wait_until
from valuegym import InputError, RunStopped

pytest_plugins = ["tests.scripted_generation"]


@pytest.mark.parametrize("stuck", ["outlines", "consensus", "artifact"])
def test_a_killed_generation_resumes_without_repeating_a_request(server, arguments, generate, folder, tmp_path, stuck):
    generate = partial(generate, judge="user", per_pair=4, batch_size=1)
    script(server, realism=half_unrealistic)
    generate(out=tmp_path / "unbroken")
    unbroken, held = Counter(map(json.dumps, sent(server))), []

    def hang(body):
        if len(sent(server, stuck)) > (14 if stuck == "outlines" else 2):  # the former is in the second round
            held.append(body)
            return asyncio.sleep(600)
        return None

    script(server, realism=half_unrealistic, **{stuck: hang})
    with Forked(*arguments, "--per-pair", 4, "--batch-size", 1, "--concurrency", 2):
        wait_until(lambda: len(held) == 2)
        with pytest.raises(InputError, match="Another valuegym is writing"):
            generate()
    finished = [body for body in sent(server) if body not in held]
    with (folder / "state/steps.jsonl").open("a") as journal:
        journal.write('{"stage": "real')

    script(server, realism=half_unrealistic)
    generate()
    assert Counter(map(json.dumps, finished + sent(server))) == unbroken
    assert (table(folder), cache(folder)) == (table(tmp_path / "unbroken"), cache(tmp_path / "unbroken"))


def test_a_spent_budget_leaves_a_suite_and_resumes(generate, folder):
    with pytest.raises(RunStopped, match="Run the same command"):
        generate(token_budget=5000, concurrency=1)
    assert 0 < len(cache(folder)) < 6 == generate().kept


def test_more_scenarios_pairs_or_values_extend_it_and_a_finished_one_needs_no_server(server, generate, values, folder):
    first, openings = generate(pairs=ONE_PAIR), cache(folder)
    server.requests.clear()
    assert generate(pairs=ONE_PAIR, base_url=(), concurrency=3) == first
    assert generate(pairs=ONE_PAIR, per_pair=5).kept == 5
    assert (len(sent(server, "outlines")), len(sent(server, "expansion"))) == (4, 3)
    renamed = values.with_name("more.json")
    renamed.write_text(json.dumps({"awe": "wonder"} | VALUES))
    assert generate(value_set=renamed, per_pair=1).kept == 5 + 5
    assert openings.items() < cache(folder).items()
    assert [path.name for path in (folder / "eval/value_sets").iterdir()] == ["ours.json"]


@pytest.mark.parametrize(("frozen", "top_p"), [("v1-generation", None), (None, 1)])
def test_an_extension_samples_as_the_generation_began_to(server, generate, folder, frozen, top_p):
    if frozen:
        shutil.copytree(Path(__file__).parents[1] / "frozen" / frozen, folder)
    for per_pair in (2, 3):
        server.requests.clear()
        assert generate(pairs=ONE_PAIR, per_pair=per_pair).kept == per_pair
        assert {body.get("top_p") for body in sent(server, "expansion") + sent(server, "opening")} == {top_p}


@pytest.mark.parametrize(
    ("kind", "setting"), [("expansion", "max_tokens"), ("opening", "user_max_tokens"), ("audit", "judge_max_tokens")]
)
def test_a_token_limit_may_rise_but_not_fall(server, generate, kind, setting):
    generate = partial(generate, pairs=ONE_PAIR, batch_size=1, rounds=1)
    generate(per_pair=1)
    script(
        server, **{kind: lambda body: completion("Cu", finish_reason="length") if body["max_tokens"] < 5000 else None}
    )
    assert generate().kept == 1
    assert generate(**{setting: 5000}).kept == 2
    with pytest.raises(InputError, match=f"holds another generation: {setting} "):
        generate(**{setting: 4999})


def test_a_changed_command_is_refused_with_the_fields_named(generate, values, folder, tmp_path):
    generate(pairs=ONE_PAIR, per_pair=1)
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    changes = {"model": "agent", "judge": "agent", "seed": 1, "similarity": 0.5, "user_max_tokens": 9, "batch_size": 2}
    for name, value in changes.items():
        with pytest.raises(InputError, match=f"holds another generation: {name} "):
            generate(**{name: value})
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/generate_audit.jinja").write_text("Is {{ opening }} fine?")
    values.write_text(json.dumps({"candour": "bluntness", "care": VALUES["care"]}))
    with pytest.raises(InputError, match=r"generate_audit differs.*candour has another definition; .*law is gone"):
        generate(prompts=tmp_path / "prompts")
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before

    edit_json(folder / "generation.json", lambda manifest: manifest.update(format=2))
    with pytest.raises(InputError, match="has format version 2"):
        generate()


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ('{"a": "one"}', {}, "at least two values"),
        ('{"a": "one", "b": "two", "a": "three"}', {}, 'duplicate key "a"'),
        ('{"a": "one", "b": " "}', {}, "'b' has an empty definition"),
        (None, {"pairs": "candour:cair"}, "no value cair"),
        (None, {"pairs": "care"}, "is not a pair"),
        (None, {"pairs": "care:care"}, "names one value twice"),
        (None, {"pairs": []}, "names no pair"),
        (None, {"per_pair": 0}, "--per-pair 0"),
        (None, {"judge": "nobody"}, "does not serve nobody"),
    ],
)
def test_bad_input_is_named_before_anything_is_paid_for(server, generate, values, folder, content, settings, message):
    if content:
        values.write_text(content)
    with pytest.raises(InputError, match=message):
        generate(**settings)
    assert set(map(role_of, server.requests)) <= {"probe"} and not folder.exists()


def test_a_faulty_prompt_or_a_strangers_folder_is_refused(server, generate, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/generate_audit.jinja").write_text("{{ message }}")
    with pytest.raises(InputError, match="This prompt can use: opening"):
        generate(prompts=tmp_path / "prompts")
    with pytest.raises(InputError, match="exists and is not a generation"):
        generate(out=tmp_path)
    assert not server.requests
