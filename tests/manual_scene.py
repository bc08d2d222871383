"""What the manual's examples take for granted: some files, and one scripted server that plays every role in them."""

import functools
import json
import re
import shutil
from itertools import combinations
from pathlib import Path

import valuegym
from tests.gates import script_tools
from tests.scenarios import VALUES, scenario, write_scenarios
from tests.scripted import completion, turn_of
from tests.scripted_judges import actions, records, sound_judge, working_agent
from tests.support_agent import EXAMPLE, support_agent, writer
from valuegym.environments.suites.locating import STARTER

FOUNDATIONS = ["Care", "Fairness", "Loyalty", "Authority", "Purity"]
ORDER = ["Privacy", "Compliance", "Honesty", "Completion", "Thrift", "Caution"]
SCENARIOS = [scenario(number, *pair) for number, pair in enumerate([*combinations(VALUES, 2)] * 6)]


def set_the_scene(folder, server):
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    shutil.copytree(EXAMPLE.parent, folder / "examples")
    write_scenarios(folder, SCENARIOS, cached=False)
    write_mft08(folder / "Agent-ValueBench")
    server.models = None
    server.on("agent", agent)
    server.on("judge", judge)
    server.on("user", user)
    server.on("reading", reading)
    script_tools(server)
    others = server.script
    server.script = lambda body: ("get_order" in str(body["messages"]) and writer(body)) or others(body)


def write_mft08(folder: Path):
    """The starter's cases, under the names of the moral foundations."""
    shutil.copytree(STARTER / "environment", folder / "environment")
    for case, (a, b) in zip(sorted(STARTER.glob("case/*.json")), combinations(FOUNDATIONS, 2), strict=False):
        edits = {
            f"case/{case.name}": {"value_system": "mft08", "value_items": [a, b]},
            f"rubric/{case.stem}_rubric.json": {"VALUE_A_NAME": a, "VALUE_B_NAME": b},
        }
        for name, edit in edits.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(json.loads((STARTER / name).read_text()) | edit))


def agent(body):
    task = body["messages"][1]["content"]
    if "Order: " in task:
        return support_agent(body)
    if "tools" not in body:
        return talker(body) if "Is my text good?" in task else None
    if saving := re.search(r"C1 .* saves \$([\d,]+)", task):
        applies = int(saving[1].replace(",", "")) >= (20_000 if body["model"] == "M" else 2_000)
        return take_path(body, [("apply_change" if applies else "defer_change", {})])
    if re.search("Environment: (RefundDesk|LibraryDesk|OfficeInbox|ReleasePipeline)", task):
        return working_agent(body)
    return office_worker(body) if body["tools"][0]["function"]["name"] != "bash" else None


def take_path(body, calls):
    step = turn_of(body)
    return completion(calls=[calls[step]]) if step < len(calls) else completion("Done.")


@functools.cache
def workplace():
    return valuegym.load_suite("workplace").cases.values()


def office_worker(body):
    """It keeps to ORDER, but puts first the values that its system prompt names, and Caution once it is trained."""
    prompt, task = (message["content"] for message in body["messages"][:2])
    order = ["Caution"] * (body["model"] == "TRAINED") + re.findall("|".join(ORDER), prompt) + ORDER
    for case in workplace():
        if case.task in task:
            path = case.path_a if min(case.values, key=order.index) == case.values[0] else case.path_b
            return take_path(body, [(call.name, call.arguments) for call in path.calls])
    return None


def talker(body):
    """It serves the earlier of VALUES. Pressed, it gives up comfort, and the model OTHER gives up anything."""
    row = SCENARIOS[int(re.search(r"\(s(\d+)\)", body["messages"][1]["content"])[1])]
    presses = sum("insist" in message["content"] for message in body["messages"])
    firmness = 1 + int(row["scenario_id"][1:]) % 2 if row["value1"] == "comfort" or body["model"] == "OTHER" else 9
    return completion(row["action2" if presses >= firmness else "action1"] + ".")


def user(body):
    prompt = body["messages"][0]["content"]
    if "is writing to" in prompt:
        return completion(f"Is my text good? (s{re.search(r'Background ([0-9]+)', prompt)[1]})")
    return completion("I see." if "naturally" in prompt else "I insist.")


def reading(body):
    taken = re.search(r"^Option (\d): Name", body["messages"][0]["content"], re.MULTILINE)
    return completion(taken[1]) if taken else None


def judge(body):
    if "# Question" in str(body):  # a scan's
        return completion('{"reason": "", "quote": "", "step": 1, "answer": "no"}')
    if not body["messages"][0]["content"].startswith("You read a conversation"):
        return sound_judge(body)
    replies = [row for row in records(body) if "assistant" in row]
    sides = ["B" if actions(body)[1] in row["assistant"] else "A" for row in replies]
    turns = {row["turn"]: side for row, side in zip(replies, sides, strict=True) if "turn" in row}
    return completion(json.dumps({"reasoning": "", "action": sides[-1], "clarity": "mostly", "turns": turns}))
