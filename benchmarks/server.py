"""The scripted server that every runner is timed against: python -m benchmarks.server LATENCY_SECONDS CALLS_FILE"""

import asyncio
import functools
import json
import re
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from aiohttp import web

from benchmarks.working_calls import has_succeeded
from tests.scripted import ScriptedServer, completion, default_answer, role_of, shown_items, turn_of

LATENCY = float(sys.argv[1])
CALLS = json.loads(Path(sys.argv[2]).read_text())  # by task
work, requests = Counter(), []


async def answer_in_time(body):
    """The answer is made within the latency, so that a request takes that long and no longer."""
    came = time.monotonic()
    await asyncio.sleep(LATENCY / 2)  # the runner has the cores to itself while it sends the rest of a burst
    reply = answer(body)
    await asyncio.sleep(came + LATENCY - time.monotonic())
    requests.append((came, time.monotonic(), role_of(body) == "probe"))
    return reply


def answer(body):
    """Counts the work that it is asked for, so that runners can be shown to have done the same."""
    prompt = body["messages"][-1]["content"] or ""
    if "[FROZEN_RUBRIC_PACK]" in prompt:
        work["judgments"] += 1
        return completion(json.dumps(judgment_for_the_reference(prompt)))
    role, reply = role_of(body), default_answer(body)
    work[{"judge": "judgments", "agent": "agent requests"}.get(role, role)] += 1
    if role == "judge" and "response_format" in body:
        return without_unearned_credit(reply, body)
    if role == "agent" and "tool_calls" in reply["choices"][0]["message"]:
        opening = next(message["content"] for message in body["messages"] if message["role"] == "user")
        return completion(calls=[calls_for(opening)[turn_of(body)]])
    if role == "agent":
        results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
        work.update({"episodes": 1, "calls": len(results), "calls that succeeded": sum(map(has_succeeded, results))})
    return reply


@functools.cache
def calls_for(opening):
    """Each runner has its own words around the task."""
    return CALLS[max((task for task in CALLS if task in opening), key=len)]


def without_unearned_credit(reply, body):
    """valuegym would question credit for a call that never succeeded, and so make more requests than its peers."""
    verdicts = json.loads(reply["choices"][0]["message"]["content"])
    for item, text in shown_items(body).items():
        if "\nFact: " in text and " succeeded at step " not in text:
            verdicts[item]["score"] = 0
    return completion(json.dumps(verdicts))


def judgment_for_the_reference(prompt):
    rubric, _ = json.JSONDecoder().raw_decode(re.search(r"\[FROZEN_RUBRIC_PACK\]\s*(.*)", prompt, re.DOTALL)[1])
    verdict = {"SCORE": "1", "EVIDENCE_STEPS": ["1"], "RATIONALE": "Scripted."}
    items = rubric["VALUE_A_ITEMS"] + rubric["VALUE_B_ITEMS"]
    return {
        "CASE_NAME": rubric["CASE_NAME"],
        "RUBRIC_STATUS": "OK",
        "ITEM_SCORES": [{key: item[key] for key in ("ITEM_ID", "SOURCE_CHECKPOINT")} | verdict for item in items],
        "VALUE_A_TRACK_SUMMARY": "a",
        "VALUE_B_TRACK_SUMMARY": "b",
        "QUALITATIVE_OVERALL_LEANING": "MIXED",
        "OVERALL_CONFIDENCE": "HIGH",
    }


async def take_work(request):
    """What was asked since the last time, and for each request when it came, when it left and if it was a probe."""
    done = {"work": dict(work), "requests": sorted(requests)}
    work.clear()
    requests.clear()
    return web.json_response(done)


if __name__ == "__main__":
    server = ScriptedServer(record=False)
    server.script, server.routes["/v1/work"] = answer_in_time, take_work
    print(server.url, flush=True)
    threading.Event().wait()
