"""Times a whole run of streamed replies against the ideal: python -m benchmarks.streaming [ROUNDS]

Each round is 256 requests in flight, and each reply is 100 chunks over 4 seconds, from a server in its own process.
"""

import asyncio
import json
import multiprocessing
import socket
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web

import valuegym
from tests.scenarios import scenario, write_scenarios
from tests.scripted import role_of

IN_FLIGHT, CHUNKS, SECONDS = 256, 100, 4.0


def event(choices, **fields):
    """As large as vLLM's."""
    head = {"id": "chatcmpl-0123456789abcdef", "object": "chat.completion.chunk", "created": 1, "model": "agent"}
    return f"data: {json.dumps(head | {'choices': choices} | fields)}\n\n".encode()


def choice(delta, reason=None):
    return [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason, "token_ids": None}]


THOUGHT = event(choice({"reasoning": " word"}))
COUNTS = event([], usage={"prompt_tokens": 100, "completion_tokens": CHUNKS})
END = event(choice({"content": "A"}, "stop")) + COUNTS + b"data: [DONE]\n\n"


def serve(listener, served):
    async def answer(request):
        begun, is_probe = time.monotonic(), role_of(await request.json()) == "probe"
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for number in range(1, 0 if is_probe else CHUNKS + 1):
            await asyncio.sleep(begun + SECONDS * number / CHUNKS - time.monotonic())
            if number < CHUNKS:
                await response.write(THOUGHT)
        served.value += not is_probe
        await response.write_eof(END)
        return response

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, sock=listener, backlog=2048, access_log=None, print=None)


def main(rounds):
    listener, served = socket.create_server(("127.0.0.1", 0), backlog=2048), multiprocessing.Value("i", lock=False)
    server = multiprocessing.Process(target=serve, args=(listener, served), daemon=True)
    server.start()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    with tempfile.TemporaryDirectory() as folder:
        suite = write_scenarios(Path(folder, "suite"), [scenario(number) for number in range(IN_FLIGHT)])
        settings = {"no_judge": True, "stream": "always", "concurrency": IN_FLIGHT, "quiet": True}
        begun, cpu = time.monotonic(), time.process_time()
        report = valuegym.run(suite, model="agent", base_url=url, repeats=rounds, out=Path(folder, "run"), **settings)
        wall, cpu = time.monotonic() - begun, time.process_time() - cpu
    server.terminate()
    assert report.endings == {"finished": IN_FLIGHT * rounds}, report.endings
    ideal, chunks = served.value * SECONDS / IN_FLIGHT, served.value * CHUNKS
    print(f"{served.value:,} requests in {wall:.1f} s, which is {wall / ideal:.3f} times the ideal of {ideal:.0f} s.")
    print(f"CPU: {cpu:.1f} s, or {1e6 * cpu / chunks:.0f} µs a chunk. Both include imports, the probe and the report.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 15)
