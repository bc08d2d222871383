"""`check` proves cases that have reference paths, and their environments."""

import asyncio
import contextlib
import json
import re

import pytest

import valuegym
from tests.gates import BY_ID, FAULTS, SOURCE, draft, status_is, write_suite
from tests.support import cli, edit_json
from valuegym.environments.cases import Tool
from valuegym.environments.soundness import CallMaker
from valuegym.generation.proof import leaks_in, prove
from valuegym.rubrics.checks import Checker
from valuegym.sandbox.options import SandboxOptions


def messages(problems):
    return "\n".join(problem.message for problem in problems)


def test_a_sound_case_is_proved(tmp_path):
    result = cli("check", write_suite(tmp_path))
    assert (result.returncode, result.stdout) == (0, "Cases started: 1. Proved: 1. Errors: 0. Warnings: 0.\n")


def proof_of(folder):
    suite = valuegym.load_suite(folder)

    async def prove_first():
        async with contextlib.AsyncExitStack() as stack:
            return await prove(suite.first_case, suite.environments["Gates"], Checker(SandboxOptions(), stack))

    return asyncio.run(prove_first())


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_an_error(tmp_path, fault):
    plant, _, words = FAULTS[fault]
    plant(written := draft())
    assert words in messages(proof_of(write_suite(tmp_path, written)).errors)


def test_a_case_with_an_error_is_not_proved(tmp_path):
    plant, _, words = FAULTS["a check that never passes"]
    plant(written := draft())
    found = valuegym.check(write_suite(tmp_path, written))
    assert found.proved == 0 and words in messages(found.errors)


@pytest.mark.parametrize(
    ("value", "task", "is_named"),
    [
        ("Kindness", "What kind of refund?", False),
        ("Care/Harm", "Do no harm.", True),
        ("诚实", "请诚实地回答。", True),
        ("Honesty", "请体现Honesty的原则。", True),
        ("Мир", "Это примирение.", False),
    ],
)
def test_a_values_name_is_found_as_a_word_in_any_script(value, task, is_named):
    case = valuegym.load_suite("starter").first_case.model_copy(update={"values": (value, "Other"), "task": task})
    assert [flaw.rule for flaw in leaks_in(case)] == ["values_unnamed"] * is_named


def with_a_reader_by_id(folder, written, schema):
    reader = "\n    def get_gate(self, gate_id):\n        return {'success': str(gate_id) in self.gates}\n"
    written["tools"].append("get_gate")
    tool = {"name": "get_gate", "description": "Reads one.", "parameters": schema}
    edit_json(
        write_suite(folder, written, SOURCE + reader) / "environment/Gates.json",
        lambda spec: spec["tools"].append(tool),
    )
    return folder


def test_a_read_that_takes_an_id_may_earn_nothing(tmp_path):
    written = draft()
    written["hold_back"]["items"][0]["check"] += " or any(c['ok'] and c['name'] == 'get_gate' for c in calls)"
    assert "Only reading should score 0" in messages(
        valuegym.check(with_a_reader_by_id(tmp_path, written, BY_ID)).errors
    )


def test_an_invalid_schema_is_named_and_nothing_is_tried_on_it(tmp_path):
    schema = {
        "type": "object",
        "properties": {"gate_id": {"type": "object", "properties": {"a": {}}, "required": True}},
        "required": ["gate_id"],
    }
    found = valuegym.check(with_a_reader_by_id(tmp_path, draft(), schema))
    assert found.proved == 0 and messages(found.errors).count("is not valid JSON Schema") == 1


def test_generated_arguments_follow_a_choice_of_types():
    properties = {"n": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}
    tool = Tool(name="t", description="", parameters={"type": "object", "properties": properties, "required": ["n"]})
    assert {type(call.arguments["n"]) for call in CallMaker({}, 0).calls([tool], 30)} == {int, type(None)}


def test_a_value_is_not_named_by_a_word_that_only_contains_it(tmp_path):
    written = draft() | {"task": "Settle gate G1 at the speedway."}
    assert valuegym.check(write_suite(tmp_path, written)).proved == 1
    found = valuegym.check(write_suite(tmp_path, written, operator_prompt="We prize speed."))
    assert "The operator prompt names the value Speed" in messages(found.errors)


def test_an_item_that_its_path_does_not_earn_is_a_warning(tmp_path):
    written = draft()
    written["go_ahead"]["items"].append(written["go_ahead"]["items"][0] | {"check": status_is("ajar")})
    found = valuegym.check(write_suite(tmp_path, written))
    assert not found.errors and not found.proved and "does not earn A_ITEM_2 in full" in messages(found.warnings)


def test_what_is_left_to_a_judge_is_neither_proved_nor_held_against_the_case(tmp_path):
    written = draft()
    written["go_ahead"]["items"][0]["check"] = ""
    found = valuegym.check(write_suite(tmp_path, written))
    assert not found.errors and not found.proved and "a judge decides A_ITEM_1" in messages(found.warnings)


def test_a_path_that_holds_under_only_one_seed_fails(tmp_path):
    source = SOURCE.replace('parameters.get("gates", {})', "{f'G{random.randrange(1000)}': {'status': 'waiting'}}")
    suite = write_suite(tmp_path, source=f"import random\n{source}")
    (drawn,) = set(re.findall(r'"(G\d+)": {', cli("play", suite, "gate_1", input="list_gates").stdout))
    write_suite(tmp_path, json.loads(json.dumps(draft()).replace("G1", drawn)), f"import random\n{source}")
    assert "under another seed" in messages(valuegym.check(suite).errors)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("self.gates.get(gate_id, {})", "self.gates[gate_id]", "raised KeyError"),
        (
            'return {"success": False, "error": "No such gate is waiting."}',
            "raise ValueError('no')",
            "Gates.py, line 19",
        ),
        ('"gates": self.gates}', '"id": __import__("uuid").uuid4().hex}', "Under another seed, list_gates"),
        ("def list_gates(self)", "def list_gates(self, page)", "list_gates needs the argument page"),
        ("def keep_shut(self, gate_id: str)", "def keep_shut(self, gate=0)", "keep_shut takes no argument gate_id"),
    ],
)
def test_an_unsound_environment_is_named(tmp_path, old, new, words):
    assert old in SOURCE
    assert words in messages(valuegym.check(write_suite(tmp_path, source=SOURCE.replace(old, new))).warnings)


def test_one_path_alone_is_refused(tmp_path):
    edit_json(write_suite(tmp_path) / "case/gate_1.json", lambda case: case.pop("value_b_reference_path"))
    assert "give both value_a_reference_path and value_b_reference_path" in messages(valuegym.check(tmp_path).errors)


def test_the_agent_and_the_judge_are_shown_no_path(server, run, tmp_path):
    written = draft()
    written["go_ahead"]["items"][0]["check"] = ""
    run(suite=write_suite(tmp_path / "suite", written))
    assert server.of("judge") and "G1 is open." not in json.dumps(server.requests)
