"""batch:NAME. Requests are written to a file for a batch service, and a later command carries on from the replies.

A request that has no reply yet pauses its piece of work, which frees its sandbox and its worker for the next piece.
Nothing of an unfinished episode is stored. Each command plays it again from the start, and since environments are
seeded, it makes the same requests, finds their replies, and gets one request further. A shell is not seeded, so what
each of its commands gave is remembered here, with a snapshot to go on from.
"""

import contextlib
import hashlib
import itertools
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from pydantic import ValidationError, model_validator

from ..core.errors import InputError, Paused, explain
from ..core.files import find_files, read_json, read_text
from ..core.folders import id_of, replace_file
from ..core.identity import digest
from ..core.journal import Journal
from ..core.progress import current_attempt
from ..core.record import Record
from .faults import Fault, classify
from .server import Server
from .streaming import Streaming
from .transport import Conversation, Request, Transport
from .wire.api import Json

T = TypeVar("T")
REQUESTS, REPLIES, OWNERS = "requests.jsonl", "replies", "owners.json"
MOST_LINES, MOST_BYTES = 50_000, 190 << 20  # that OpenAI takes in one file


class _BatchResponse(Record):
    status_code: int = 200
    body: Any = None


class ReplyLine(Record):
    """A line of a batch's output, or of its file of errors."""

    custom_id: str
    response: _BatchResponse | None = None
    error: Any = None

    @model_validator(mode="before")
    @classmethod
    def _from_anthropic(cls, line: Any) -> Any:
        """Its lines have a `result`, which has succeeded, errored, expired or been canceled."""
        if not (isinstance(line, dict) and isinstance(result := line.get("result"), dict)):
            return line
        if result.get("type") == "succeeded":
            return line | {"response": {"body": result.get("message")}}
        return line | {"error": result.get("error") or result}

    @property
    def has_failed(self) -> bool:
        return bool(self.error) or self.response is None or self.response.status_code != 200

    def answer(self, request: Json | None) -> Any:
        """Raises Fault."""
        if self.response and not self.has_failed:
            return self.response.body
        status = self.response.status_code if self.response else 200
        raise classify(status, (self.response and self.response.body) or self.error, request=request)


class BatchFolder:
    """The replies that have come, and the requests that this command has found to lack one.

    Several runs may share it. `owner` is the folder of the one that is asking, if its work is stored.
    """

    def __init__(self, path: Path, owner: Path | None) -> None:
        self.path = path
        self._owner = os.path.relpath(owner.resolve(), path.resolve()) if owner else ""
        self._owner_id = id_of(owner) if owner else ""
        self.waiting: dict[str, Json] = {}
        self.faults: Counter[str] = Counter()  # for which requests are made again
        self._read = 0
        self._live = Journal(path / f"live-{digest(self._owner)}.jsonl", ReplyLine)  # a journal has one writer
        others = [Journal(file, ReplyLine) for file in path.glob("live*.jsonl") if file != self._live.path]
        self._replies = {line.custom_id: line for journal in (*others, self._live) for _, line in journal.read()}
        for file in find_files(path / REPLIES, ".jsonl"):
            for line in _read_replies(file):
                self._read += 1
                known = self._replies.get(line.custom_id)
                if known is None or known.has_failed:
                    self._replies[line.custom_id] = line

    def custom_id(self, request: Request[Any], thread: Conversation, retry: int) -> str:
        """No other run makes it, even for the same request: a model's name may stand for other weights by then."""
        content = json.dumps([current_attempt(), thread.seed, retry, request.path, request.body], sort_keys=True)
        return hashlib.sha256((self._owner_id + content).encode()).hexdigest()[:32]

    def reply_to(self, custom_id: str) -> ReplyLine | None:
        return self._replies.get(custom_id)

    def keep(self, custom_id: str, answer: Any) -> None:
        line = ReplyLine(custom_id=custom_id, response=_BatchResponse(body=answer))
        self.path.mkdir(parents=True, exist_ok=True)
        self._live.append(line)
        self._replies[custom_id] = line

    def recall(self, question: object) -> Any:
        """What an earlier round of this attempt remembered, such as a command's output. None if it did not."""
        line = self.reply_to(self._id_of(question))
        return line and line.answer(None)

    def remember(self, question: object, answer: object) -> None:
        self.keep(self._id_of(question), answer)

    def _id_of(self, question: object) -> str:
        return digest([self._owner_id, current_attempt(), question])

    def write_requests(self) -> str:
        """Writes what is waiting in place of the owner's last round, and says what to do with it."""
        try:
            (self.path / REPLIES).mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / ".lock"):
                requests, owners = self._awaited_by_others()
                requests |= self.waiting
                owners |= dict.fromkeys(self.waiting, self._owner)
                lines = [requests[custom_id] for custom_id in sorted(requests)]
                for old in self.path.glob("requests-part*.jsonl"):
                    old.unlink()
                replace_file(self.path / OWNERS, [json.dumps(owners, sort_keys=True)])
                replace_file(self.path / REQUESTS, map(_as_line, lines))
                parts = _parts(lines)
                if len(parts) > 1:
                    for number, part in enumerate(parts, start=1):
                        replace_file(self.path / f"requests-part{number}.jsonl", part)
        except OSError as error:
            raise InputError(f"--batch-dir {self.path} cannot be written: {error.strerror}.") from None
        advice = (
            f"Replies read: {self._read:,}. Requests that await a reply: {len(lines):,}. "
            f"Have {self.path / REQUESTS} answered, and put the output in {self.path / REPLIES} "
            "under a new name that ends in .jsonl."
        )
        if len(parts) > 1:
            advice += f" For a service that takes one model a file, they are also in {len(parts)} requests-part files."
        if self.faults:
            ((fault, count),) = self.faults.most_common(1)
            advice += f" Of these, {self.faults.total():,} are made again, {count:,} of them after: {fault}"
        return advice

    def _awaited_by_others(self) -> tuple[dict[str, Json], dict[str, str]]:
        """The requests, and the owner of each. One that has no owner stays until it is answered."""
        if not (self.path / REQUESTS).exists():
            return {}, {}
        owners = read_json(self.path / OWNERS) if (self.path / OWNERS).exists() else {}
        kept = {""} | {name for name in set(owners.values()) - {self._owner} if (self.path / name).is_dir()}
        requests = {}
        with (self.path / REQUESTS).open("rb") as lines:
            for line in lines:
                with contextlib.suppress(ValueError, KeyError, TypeError):  # whoever awaits it writes it again
                    custom_id = (request := json.loads(line))["custom_id"]
                    if custom_id not in self._replies and owners.get(custom_id, "") in kept:
                        requests[custom_id] = request
        return requests, {custom_id: owners.get(custom_id, "") for custom_id in requests}


class BatchTransport:
    servers: Sequence[Server] = ()

    def __init__(self, folder: BatchFolder, retries: int) -> None:
        self._folder = folder
        self._retries = retries
        self.streaming = Streaming("", "never")

    async def send(self, request: Request[T], thread: Conversation) -> tuple[T, float]:
        failed_with = None
        for retry in itertools.count():
            custom_id = self._folder.custom_id(request, thread, retry)
            line = self._folder.reply_to(custom_id)
            if line is None:
                break
            try:
                return request.read(line.answer(request.body)), 0.0
            except Fault as fault:
                if fault.is_final(thread.is_measured) or fault.kind == "forbidden" or retry >= self._retries:
                    raise
                failed_with = fault
        if failed_with:
            self._folder.faults[f"{failed_with!s:.200}"] += 1
        in_openais_form = {"method": "POST", "url": f"/v1{request.path}", "body": request.body}
        fields = {"params": request.body} if request.path == "/messages" else in_openais_form
        self._folder.waiting[custom_id] = {"custom_id": custom_id} | fields
        raise Paused(f"A request awaits its reply in {self._folder.path / REPLIES}.")


class CachingTransport:
    """A live model that talks with a batched one. Its answers are kept, so that each round plays the same episode."""

    def __init__(self, live: Transport, folder: BatchFolder) -> None:
        self.servers, self.streaming = live.servers, live.streaming
        self._live = live
        self._folder = folder

    async def send(self, request: Request[T], thread: Conversation) -> tuple[T, float]:
        custom_id = self._folder.custom_id(request, thread, retry=0)
        line = self._folder.reply_to(custom_id)
        if line:
            kept = line.answer(request.body)
            return request.read(json.loads(kept["answer"])), kept["seconds"]
        with_answer = Request(request.path, request.body, lambda answer: (answer, request.read(answer)))
        (answer, result), seconds = await self._live.send(with_answer, thread)
        self._folder.keep(custom_id, {"answer": json.dumps(answer), "seconds": seconds})
        return result, seconds


def _read_replies(file: Path) -> Iterator[ReplyLine]:
    for number, text in enumerate(read_text(file).split("\n"), start=1):
        if not text.strip():
            continue
        where = f"{file}, line {number}"
        try:
            line = ReplyLine.model_validate(json.loads(text))
        except ValidationError as error:
            raise InputError(f"{where}: {explain(error)}. Correct the line, or delete it.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where}: invalid JSON: {error}. Correct the line, or delete it.") from None
        if line.response is None and not line.error:
            raise InputError(f"{where}: has no `response`, `error` or `result`. Is this a file of requests?")
        yield line


def _as_line(request: Json) -> str:
    return json.dumps(request) + "\n"


def _parts(requests: Sequence[Json]) -> list[list[str]]:
    """The lines in files that a service would take: each with one model and one endpoint, and not too large."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for request in requests:
        # Anthropic takes any of its models in one batch.
        group = ("", "") if "params" in request else (request["body"]["model"], request["url"])
        groups[group].append(_as_line(request))
    parts: list[list[str]] = []
    for lines in groups.values():
        size = MOST_BYTES
        for line in lines:
            if size + len(line) > MOST_BYTES or len(parts[-1]) == MOST_LINES:
                parts.append([])
                size = 0
            parts[-1].append(line)
            size += len(line)
    return parts
