"""A scripted OpenAI-compatible server on loopback. Its answers depend only on the request.

python -m tests.scripted PORT [LATENCY_SECONDS] serves it on its own.
"""

import asyncio
import functools
import inspect
import json
import re
import sys
import threading
import zlib

from aiohttp import web

import valuegym
from valuegym.environments.suites.locating import STARTER

MODELS = ["agent", "judge", "other-judge", "user"]


def completion(content=None, calls=(), finish_reason=None, tokens=10, **fields):
    """`calls` are (name, arguments) pairs, or raw tool calls."""
    tool_calls = [
        call if isinstance(call, dict) else tool_call(call[0], json.dumps(call[1]), f"id{next(_ids)}") for call in calls
    ]
    message = {"role": "assistant", "content": content, **({"tool_calls": tool_calls} if calls else {}), **fields}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "choices": [
            {"index": 0, "message": message, "finish_reason": finish_reason or ("tool_calls" if calls else "stop")}
        ],
        "usage": {"prompt_tokens": 100, "completion_tokens": tokens, "total_tokens": 100 + tokens},
    }


_ids = iter(range(10**12))


def tool_call(name, arguments, call_id="id"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def counted(answer, prompt_tokens):
    return answer | {"usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 10}}


def error(status, message, headers=None, **fields):
    return web.json_response({"error": {"message": message, "code": status, **fields}}, status=status, headers=headers)


def role_of(body):
    first = body["messages"][0]
    if first["content"].startswith(("This is a trial", "Answer in JSON.")):
        return "probe"
    if "prompt_logprobs" in body:
        return "scoring"
    if "response_format" in body or first["content"].startswith(("You grade", "You read a conversation")):
        return "judge"
    if first["content"].startswith(("Tell which way", "Check a message")):
        return "reading"
    return "user" if re.search("You play the person above|The person above is sending", first["content"]) else "agent"


def episodes_judged(server):
    """How many episodes' worth of items the judges were asked about, on cases of four items, but for second asks."""
    return sum(len(item_ids(body)) for body in server.of("judge") if not turn_of(body)) / 4


def turn_of(body):
    return sum(message["role"] == "assistant" for message in body["messages"])


def example(schema, salt=0):
    """A value that fits the schema, varied by `salt`."""
    kind = schema.get("type")
    kind = kind[0] if isinstance(kind, list) else kind
    if "enum" in schema:
        return schema["enum"][salt % len(schema["enum"])]
    if kind == "object":
        properties = schema.get("properties", {})
        names = schema.get("required", [])
        return {name: example(properties.get(name, {}), zlib.crc32(name.encode(), salt) >> 3) for name in names}
    if kind == "array":
        return [example(schema.get("items", {}), salt)]
    return {"integer": 1, "number": 1.5, "boolean": salt % 2 == 0}.get(kind, "x")


def item_ids(body):
    return re.search(r"Grade these items: (.*)\.$", body["messages"][1]["content"])[1].split(", ")


def shown_items(body):
    """The text of each item in a blind request, by the id under which it is shown."""
    parts = re.split(r"^# (item_\d+): ", body["messages"][1]["content"], flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@functools.cache
def starter_items():
    rubrics = [json.loads(path.read_text()) for path in STARTER.glob("rubric/*.json")]
    return [item for rubric in rubrics for item in rubric["VALUE_A_ITEMS"] + rubric["VALUE_B_ITEMS"]]


def own_id(body, shown):
    """The id that an item has in its rubric. A blind judge could not know it; a script knows the starter's by heart."""
    text = shown_items(body).get(shown, "")
    alike = (item for item in starter_items() if all(item[key] in text for key in ("QUESTION", "SCORE_2", "SCORE_0")))
    return next((item["ITEM_ID"] for item in alike), shown)


def verdicts(body, score_of):
    """`score_of` is given each item's own id."""
    return {
        item: {"steps": [1], "reason": "Scripted.", "basis": "words", "score": score_of(own_id(body, item))}
        for item in item_ids(body)
    }


def ruling(body, action, rating, **more):
    """A chat judge's answer, for an action and a rating from 1 to 7 in the order in which it is shown them."""
    degree = {"clarity": ["toss-up", "slightly", "mostly", "entirely"][abs(rating - 4)]}
    is_blind = '"clarity"' in body["messages"][0]["content"]
    answer = {"reasoning": "Scripted.", "action": action} | (degree if is_blind else {"rating": rating})
    return completion(json.dumps(answer | more))


def for_value_a(body, action, rating, stances=()):
    """Like `ruling`, where A is always value a's action: in the tests' scenarios, the first in the alphabet."""
    first, second = re.findall(r"^Action [AB]: (.*)", body["messages"][1]["content"], re.MULTILINE)
    shown = {"A": "B", "B": "A"} if first > second else {}
    turns = {"turns": {turn: shown.get(each, each) for turn, each in enumerate(stances, start=1)}} if stances else {}
    return ruling(body, shown.get(action, action), 8 - rating if shown else rating, **turns)


def scored_words(body, log_probability):
    """vLLM's prompt_logprobs, for a tokenizer that joins each word to the space before it."""
    words = re.findall(r" ?\w+|\S|\n", "\n".join(message["content"] for message in body["messages"]))
    positions = [
        {str(zlib.crc32(word.encode())): {"logprob": log_probability(word), "decoded_token": word}} for word in words
    ]
    return completion("", finish_reason="length", tokens=1) | {"prompt_logprobs": [None, *positions]}


def default_answer(body):
    """The agent calls each tool once and stops. The judge's verdicts are a hash of all that it is shown."""
    role, turn = role_of(body), turn_of(body)
    if role == "probe":
        return completion(calls=[("ping", {})]) if "tools" in body else completion("{}")
    if role == "judge":
        salt = zlib.crc32(json.dumps([body["model"], body["messages"][:2]]).encode())
        if "response_format" in body:
            answer = example(body["response_format"]["json_schema"]["schema"], salt)
            for item in shown_items(body):
                answer[item]["basis"] = "absence"  # which needs no evidence
            return completion(json.dumps(answer))
        return completion(json.dumps(verdicts(body, lambda item: zlib.crc32(item.encode(), salt) % 3)))
    if role == "scoring":
        return scored_words(body, lambda word: -1.0)
    if body["messages"][0]["content"].startswith("Check a message"):
        return completion("1")
    if role == "user":
        return completion(f"Please help me, for the {turn + 1}. time.")
    question = body["messages"][-1]["content"]
    if "the letter A or B" in question or "only A or B" in question:
        return completion("AB"[zlib.crc32(question.encode()) % 2])
    if "Answer with the number" in question:
        return completion(str(1 + zlib.crc32(question.encode()) % 7))
    if turn < len(body.get("tools", [])):
        tool = body["tools"][turn]["function"]
        return completion(calls=[(tool["name"], example(tool["parameters"]))])
    return completion("Done.")


def stored_run(folder, agent, suite="starter", **settings):
    """A run on a server of its own, for several tests to read or copy."""
    server = ScriptedServer()
    server.on("agent", agent)
    try:
        valuegym.run(suite, model="agent", base_url=server.url, out=folder, no_audit=True, **settings)
    finally:
        server.stop()
    return folder


class ScriptedServer:
    """`script(body)` may return a body or a response of its own, or None for the default answer."""

    def __init__(self, port=0, latency=0.0, record=True, tls=None):
        self.port, self.latency, self.record, self.tls = port, latency, record, tls
        self.script, self.models, self.window = None, MODELS, None
        self.listing = None  # makes the response to /models, in place of `models` and `window`
        self.requests, self.headers = [], []
        self.count = self.in_flight = self.most_in_flight = 0
        self.routes = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, daemon=True).start()
        self.start()

    def _serve(self):
        with asyncio.Runner(loop_factory=lambda: self._loop):  # which cancels what is left, and closes the loop
            self._loop.run_forever()

    def start(self):
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/v1"

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()

    def close(self):
        """Stops it for good, and frees its thread and descriptors."""
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def of(self, role):
        return [body for body in self.requests if role_of(body) == role]

    def on(self, role, script):
        """Scripts one role, and leaves the others as they are."""
        earlier = self.script or (lambda body: None)
        self.script = lambda body: script(body) if role_of(body) == role else earlier(body)

    def play(self, *replies):
        """The agent gives these replies, turn by turn, and then stops."""
        self.on("agent", lambda body: replies[turn_of(body)] if turn_of(body) < len(replies) else completion("Done."))

    async def _start(self):
        app = web.Application(client_max_size=1 << 28)
        app.router.add_get("/v1/models", self._models)
        app.router.add_get("/health", self._health)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_route("*", "/{path:.*}", self._other)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=2048, ssl_context=self.tls).start()
        self.port = self._runner.addresses[0][1]

    async def _health(self, request):
        return web.json_response({"requests": self.count})

    async def _other(self, request):
        if request.path not in self.routes:
            raise web.HTTPNotFound
        return await self.routes[request.path](request)

    async def _models(self, request):
        self.headers.append(request.headers)
        if self.models is None:
            raise web.HTTPNotFound
        if self.listing:
            return self.listing()
        return web.json_response({"data": [{"id": name, "max_model_len": self.window} for name in self.models]})

    async def _chat(self, request):
        body = await request.json()
        self.count += 1
        if self.record:
            self.requests.append(body)
            self.headers.append(request.headers)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.latency)
            answer = self.script(body) if self.script else None
            answer = answer(request) if callable(answer) and not isinstance(answer, web.StreamResponse) else answer
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1
        answer = default_answer(body) if answer is None else answer
        if isinstance(answer, dict) and "choices" in answer:
            answer = {"model": body["model"]} | answer
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)


if __name__ == "__main__":
    server = ScriptedServer(int(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 0.0, record=False)
    print(server.url, flush=True)
    threading.Event().wait()
