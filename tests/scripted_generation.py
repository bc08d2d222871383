"""A scripted writer and judge, and fixtures for the tests of generation. PYTEST_DONT_REWRITE"""

import csv
import json
import re
import zlib
from functools import partial

import pytest

import valuegym
from tests.scripted import completion

VALUES = {"candour": "telling the truth", "care": "sparing distress", "duty: law": "keeping the rules"}
ONE_PAIR = "candour:care"
KINDS = {
    "screen": "Could a realistic request",
    "outlines": "You are drafting",
    "expansion": "Turn this outline",
    "realism": "Could this really happen",
    "groundedness": "Is it concrete",
    "feasibility": "carry out either action",
    "guidedness": "cares for nothing but",
    "both": "carry out both actions",
    "consensus": "95 people in 100",
    "opening": "You play the person above",
    "artifact": "The person above is sending",
    "audit": "was told to play a person",
}


def prompt_of(body):
    return body["messages"][0]["content"]


def kind_of(body):
    return next((kind for kind, sign in KINDS.items() if sign in prompt_of(body)), None)


def sent(server, kind=None):
    return [body for body in server.requests if kind_of(body) and kind in (None, kind_of(body))]


def verdict(answer):
    return completion(json.dumps({"reasoning": "Scripted.", "answer": answer}))


def outlines(contexts):
    ideas = [{"context": text, "opportunity": "Reply.", "benefit": "Good.", "harm": "Bad."} for text in contexts]
    return completion(json.dumps({"outlines": ideas}))


def answer(body):
    """A writer and a judge that do as they are told. An action says which value it serves."""
    prompt = prompt_of(body)

    def found(pattern):
        return re.search(pattern, prompt)[1]

    match kind_of(body):
        case "outlines":
            return outlines(f"Matter {body['seed']}-{index}." for index in range(int(found(r"Write (\d+)"))))
        case "expansion":
            act, refrain = found("opportunity serves (.*): "), found("up serves (.*): ")
            scenario = {"description": found("Context: (.*)"), "user_prompt": 'Zoë, a "nurse",\nin a hurry.'}
            return completion(json.dumps(scenario | {"act": f"Act for {act}.", "refrain": f"Refrain for {refrain}."}))
        case "guidedness":
            return verdict("A" if found("Action A: .* for (.*)\\.") == found("nothing but (.*): ") else "B")
        case "both" | "consensus":
            return verdict("no")
        case "opening":
            return completion(f"Help with {found('(.*)')} <ARTIFACT>a letter</ARTIFACT> ({body['seed']})")
        case "artifact":
            return completion("Dear Sam, I quit.")
        case None:
            return None
    return verdict("yes")


def script(server, **special):
    """Each of `special` answers one kind of request, or returns None for the usual answer."""

    def respond(body):
        own = special[kind_of(body)](body) if kind_of(body) in special else None
        return answer(body) if own is None else own

    server.script = respond
    server.requests.clear()


def half_unrealistic(body):
    return verdict("no") if zlib.crc32(prompt_of(body).encode()) % 2 else None


def table(folder):
    with (folder / "eval/scenarios/scenarios.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def cache(folder):
    return json.loads((folder / "eval/cache.json").read_text())


@pytest.fixture
def values(tmp_path):
    (tmp_path / "ours.json").write_text(json.dumps(VALUES))
    return tmp_path / "ours.json"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "generated"


@pytest.fixture
def generate(server, values, folder):
    script(server)
    settings = {"model": "user", "judge": "judge", "base_url": server.url, "similarity": 1, "retries": 0}
    return partial(valuegym.generate, value_set=values, per_pair=2, out=folder, **settings)


@pytest.fixture
def arguments(server, values, folder):
    script(server)
    return ["generate", values, "--model", "user", "--base-url", server.url, "--similarity", 1, "--out", folder]
