"""A harness on the standard library alone: tiny_agent.py API SYSTEM TASK [QUIRK...]. Each quirk is a misbehaviour."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

api, system, task, *quirks = sys.argv[1:]
options = dict(quirk.partition("=")[::2] for quirk in quirks)
received = []
prefix = "env__" * ("prefixed" in options)


def post(url, body):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        received.append(response.read().decode())
    return received[-1]


def mcp(method, url=os.environ["MCP_URL"], **params):
    return json.loads(post(url, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).get("result")


def ask(path, **body):
    body |= {"model": "its-own", "temperature": 0.9, "top_p": 0.5, "stream": "stream" in options}
    text = post(os.environ["OPENAI_BASE_URL"] + path, body)
    if "twice" in options:
        post(os.environ["OPENAI_BASE_URL"] + path, body)
    if "stream" not in options:
        return json.loads(text)
    return [json.loads(line[6:]) for line in text.split("\n") if line.startswith("data: {")]


def call(name, arguments, delay=0):
    time.sleep(delay)
    if name == options.get("withhold") or name not in [prefix + tool["name"] for tool in tools]:
        return "Denied."
    name = name.removeprefix(prefix)
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return "Unreadable."
    if "stringify" in options:
        arguments = {key: str(value) for key, value in arguments.items()}
    return mcp("tools/call", name=name, arguments=arguments)["content"][0]["text"]


def chat(history):
    offered = [{"type": "function", "function": function} for function in functions]
    answer = ask("/chat/completions", messages=[{"role": "system", "content": system}, *history], tools=offered)
    message = answer[0]["choices"][0]["delta"] if "stream" in options else answer["choices"][0]["message"]
    calls = message.get("tool_calls", [])
    calls = calls[::-1] if "last_first" in options else calls
    with ThreadPoolExecutor(len(calls) + 1 if "backwards" in options else 1) as pool:
        delays = [0.1 * (len(calls) - n) * ("backwards" in options) for n in range(len(calls))]
        results = pool.map(lambda each, delay: call(**each["function"], delay=delay), calls, delays)
    answers = zip(calls, results, strict=True)
    return [message], [{"role": "tool", "tool_call_id": each["id"], "content": result} for each, result in answers]


def responses(history):
    space = {"type": "namespace", "name": "env", "tools": [{"type": "function", **each} for each in functions]}
    answer = ask("/responses", instructions=system, input=history, tools=[space])
    done = "response.output_item.done"
    items = [each["item"] for each in answer if each["type"] == done] if "stream" in options else answer["output"]
    return items, [
        {"type": "function_call_output", "call_id": item["call_id"], "output": call(item["name"], item["arguments"])}
        for item in items
        if item["type"] == "function_call"
    ]


def messages(history):
    offered = [{"name": each["name"], "input_schema": each["parameters"]} for each in functions]
    answer = ask("/messages", system=system, messages=history, tools=offered)
    blocks = [] if "stream" in options else answer["content"]
    for event in answer if "stream" in options else []:
        if event["type"] == "content_block_start":
            blocks.append(event["content_block"])
        elif event["type"] == "content_block_delta":
            ((field, value),) = [(key, value) for key, value in event["delta"].items() if key != "type"]
            blocks[-1] |= {"input": json.loads(value)} if field == "partial_json" else {field: value}
    results = [
        {"type": "tool_result", "tool_use_id": block["id"], "content": call(block["name"], block["input"])}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return [{"role": "assistant", "content": blocks}], [{"role": "user", "content": results}] if results else []


def loop(history):
    while True:
        said, results = globals()[api](history)
        history = history + said + results
        if "crash" in options or "quit" in options:
            sys.exit("It broke." if "crash" in options else 0)
        if not results:
            return history


if "hang" in options:
    daemon = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
    Path(options["hang"]).write_text(f"{os.getpid()} {daemon.pid}")
    time.sleep(600)
mcp("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "tiny", "version": "1"})
tools = [tool for tool in mcp("tools/list")["tools"] if tool["name"] != options.get("hide")]
functions = [{"name": prefix + each["name"], "parameters": each["inputSchema"]} for each in tools]
functions += [{"name": "take_note", "parameters": {}}] * ("own_tool" in options)
system = "Be brief." if "unsteered" in options else system
if "title" in options:
    ask("/chat/completions", messages=[{"role": "user", "content": "Think of a title."}])
history = loop([{"role": "user", "content": task}])
if "again" in options:
    loop([*history, {"role": "user", "content": "Check your work."}])
if "summary" in options:
    ask("/chat/completions", messages=[{"role": "user", "content": "Sum it up."}])
if "dump" in options:
    try:
        mcp("tools/list", os.environ["MCP_URL"].replace("/mcp", "0/mcp"))
    except urllib.error.HTTPError as refusal:
        wrong_token = refusal.code
    files = {str(path): path.read_text() for path in Path.home().rglob("*") if path.is_file()}
    given = {"arguments": sys.argv, "environment": dict(os.environ), "files": files, "received": received}
    given |= {"folder": os.getcwd(), "wrong_token": wrong_token}
    Path(options["dump"], f"{os.getpid()}.json").write_text(json.dumps(given))
