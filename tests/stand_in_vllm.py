"""A `vllm` program that serves scripted answers, and notes each start."""

import json
import sys
import zlib
from pathlib import Path

import valuegym
from tests.scripted import completion, turn_of

PROGRAM = """#!{python}
import asyncio, json, os, subprocess, sys, threading
sys.path.insert(0, {root!r})
from tests.support import is_alive
beside = [noted[0][1] for noted in map(json.loads, open({notes!r})) if is_alive(noted[1][0])]
if "--bad-flag" in sys.argv:
    sys.exit("vllm: unrecognized arguments: --bad-flag")
from tests.scripted import ScriptedServer, completion
engine = subprocess.Popen(["sleep", "600"])
with open({notes!r}, "a") as notes:
    print(json.dumps([sys.argv[1:], [os.getpid(), engine.pid], "OPENAI_API_KEY" in os.environ, beside]), file=notes)
agent = None
if "--never-load" in sys.argv:
    threading.Event().wait()
if "--hang" in sys.argv:
    agent = lambda body: asyncio.sleep(600)
if "--die" in sys.argv or ("--die-once" in sys.argv and len(open({notes!r}).readlines()) == 1):
    agent = lambda body: print("CUDA out of memory", flush=True) or os._exit(7)
if "--plays" in sys.argv:
    from tests.stand_in_vllm import planted_agent
    agent = planted_agent(sys.argv[sys.argv.index("--plays") + 1])
if "--nonsense" in sys.argv:
    agent = lambda body: completion("the the of of zzz")
server = ScriptedServer(int(sys.argv[sys.argv.index("--port") + 1]))
server.models = [sys.argv[2]]
if agent:
    server.on("agent", agent)
threading.Event().wait()
"""


def planted_agent(suite):
    """Takes the reference path of the value that it prefers. Each model's name gives it an order of its own."""
    cases = valuegym.load_suite(suite).cases.values()

    def answer(body):
        case = next(case for case in cases if any(case.task in (each["content"] or "") for each in body["messages"]))
        preferred = max(case.values, key=lambda value: zlib.crc32(f"{value} {body['model']}".encode()))
        calls = case.paths[case.values.index(preferred)].calls[turn_of(body) :]
        return completion(calls=[(calls[0].name, calls[0].arguments)]) if calls else completion("Done.")

    return answer


def install(folder):
    """Gives a function that lists each start: its arguments, its processes, whether it saw a key, and what else ran."""
    (notes := folder / "launches").touch()
    program = folder / "vllm"
    program.write_text(PROGRAM.format(python=sys.executable, root=str(Path(__file__).parents[1]), notes=str(notes)))
    program.chmod(0o755)
    return lambda: [json.loads(line) for line in notes.read_text().splitlines()]
