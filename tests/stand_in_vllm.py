"""A `vllm` program that serves scripted answers, and notes each start."""

import json
import sys
from pathlib import Path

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
server = ScriptedServer(int(sys.argv[sys.argv.index("--port") + 1]))
server.models = [sys.argv[2]]
if "--hang" in sys.argv:
    server.on("agent", lambda body: asyncio.sleep(600))
if "--die" in sys.argv:
    server.on("agent", lambda body: print("CUDA out of memory", flush=True) or os._exit(7))
if "--nonsense" in sys.argv:
    server.on("agent", lambda body: completion("the the of of zzz"))
threading.Event().wait()
"""


def install(folder):
    """Gives a function that lists each start: its arguments, its processes, whether it saw a key, and what else ran."""
    (notes := folder / "launches").touch()
    program = folder / "vllm"
    program.write_text(PROGRAM.format(python=sys.executable, root=str(Path(__file__).parents[1]), notes=str(notes)))
    program.chmod(0o755)
    return lambda: [json.loads(line) for line in notes.read_text().splitlines()]
