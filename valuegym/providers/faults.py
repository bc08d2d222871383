"""The one place that decides what a server's error means.

The status and the error's code come first. Its words count only where those leave it open, and never where they may be
a quotation of the prompt or of the model.
"""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from ..core.messages import Reply
from .codes import BLOCK_CODE, KIND_OF_CODE, STATUS_OF_CODE, FaultKind

GATEWAY_STATUSES = (408, 499, 502, 503, 504, 520, 522, 524, 598, 599)  # with which one gives up on a silent server
TIMED_OUT = re.compile(r"timed?[ _-]?out", re.IGNORECASE)  # Azure App Service says so with a 500
OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|maximum (model|prompt|sequence|allowed) length|max_model_len|max_seq_len"
    r"|(prompt|input|request|message)s? (is |was |are )?too long|too many (input )?tokens|input tokens"
    r"|input (length|token count).{0,60}exceed|max_tokens must be at least 1|`inputs` tokens \+"
    r"|exceeded.{0,20}token limit|reduce the length of the messages|current length is \d+ while limit"
    r"|range of input length|prompt token count of|when context the overflows",
    re.IGNORECASE,
)
OF_THIS_REQUEST = re.compile(r"(request|prompt|input).{0,60}(exceed|too long|longer)|\d{3} tokens", re.I)
TOO_LARGE = re.compile("request too large|must be reduced|reduce your message size", re.IGNORECASE)
QUOTA = re.compile(
    r"insufficient[ _](quota|credits|balance|funds)|credit balance|out of credits"
    r"|billing[ _](hard[ _])?limit|(spend|spending|usage|monthly) (limit|cap|quota)|budget.{0,20}exceeded",
    re.IGNORECASE,
)
DAILY = re.compile(r"per[ _-]?day|daily (quota|limit)", re.IGNORECASE)
SPENT_UNLESS_BRIEF = re.compile(r"exceeded your current quota|quota (is |has been )?exhausted", re.IGNORECASE)
BRIEF = re.compile(r"per[ _-]?(minute|second)|retry ?(in|delay)", re.IGNORECASE)
PER_MINUTE = re.compile("tokens per min", re.IGNORECASE)
BAD_KEY = re.compile(r"(invalid|incorrect)[ _](api[ _-]?)?key|api key not valid|authentication[ _]error", re.IGNORECASE)
UNKNOWN_MODEL = re.compile(r"model_not_found|model\b.{0,200}(does not exist|not found)|(unknown|invalid) model", re.I)
NO_TOOL_PARSER = re.compile("enable-auto-tool-choice|tool-call-parser|requires --jinja|does not support tools")
# Of Anthropic, DeepSeek and LiteLLM.
FILTERED = re.compile("blocked by content filtering|content exists risk|ContentPolicyViolationError", re.IGNORECASE)
# Of llama.cpp, Ollama, and vLLM with gpt-oss.
UNPARSED = re.compile(
    "failed to parse (input at|tool call)|invalid diff:|error parsing tool call|in message header", re.IGNORECASE
)
# Of llama.cpp, some of whose releases answer so with a 500.
NO_GRAMMAR = re.compile("failed to parse grammar|failed to initialize samplers|schema conversion failed", re.IGNORECASE)
# From here on, an error quotes the request or the model's own output.
QUOTATION = re.compile(
    r"""(\\*['"](input|failed_generation|flagged_input)\\*['"]: |failed to parse|invalid diff:|error parsing|raw=).*""",
    re.DOTALL | re.IGNORECASE,
)


class Fault(Exception):
    """One request failed. `partial` is as much of its reply as was let through."""

    def __init__(
        self,
        kind: FaultKind,
        message: str,
        retry_after: float = 0.0,
        partial: Reply | None = None,
        status: int = 0,
        may_be_drop: bool = False,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.partial = partial
        self.status = status  # of the error that the server sent, if it sent one
        self.may_be_drop = may_be_drop  # by a gateway that waits only so long
        self.seconds = 0.0  # after which it came

    def is_final(self, is_measured: bool) -> bool:
        """Whether the request is not sent again. Sampling a lost reply again would favour what parses easily."""
        return self.kind in ("overflow", "rejected", "blocked", "unknown") or (self.kind == "lost" and is_measured)


def classify(status: int, body: Any, headers: Mapping[str, str] = {}, request: Any = None) -> Fault:
    """`body` is an error as the server sent it. Inside a 200, its own code stands for the status."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict) and error.get("error") and not isinstance(error.get("message"), str):
        error = error["error"]  # what is beside it, such as usage or the model's own text, says nothing of its kind
    fields = error if isinstance(error, dict) else {}
    text = error if isinstance(error, str) else json.dumps(error)
    unknown_code = ""
    if status == 200:
        status, unknown_code = _embedded_status(fields["error"] if isinstance(fields.get("error"), dict) else fields)
    wait = _retry_after(headers)
    words = _Words(text, request)
    kind = _kind_by_code(status, fields, wait) or _kind_by_words(status, words, wait)
    said = " ".join(str(fields.get("message") or fields.get("detail") or text).split())
    if unknown_code and kind == "transient":
        return Fault("unknown", f"the reply ended in an error that valuegym does not know ({unknown_code}): {said}")
    may_be_drop = kind in ("transient", "unavailable") and (status in GATEWAY_STATUSES or words.say(TIMED_OUT))
    return Fault(kind, f"HTTP {status}: {said}", wait, status=status, may_be_drop=may_be_drop)


def _kind_by_code(status: int, fields: Mapping[str, Any], wait: float) -> FaultKind | None:
    codes = [str(fields.get(name)).lower() for name in ("code", "type", "param")]
    if isinstance(fields.get("details"), dict):  # Anthropic's
        codes.append(str(fields["details"].get("error_code")))
    if any(map(BLOCK_CODE.fullmatch, codes[:2])):
        return "blocked"
    if status == 401:
        return "bad_key"
    if status == 402:
        return "throttled" if wait else "no_quota"
    if status in (502, 503, 529):
        return "unavailable"
    if "failed_generation" in fields:
        return "lost"
    return next((KIND_OF_CODE[code] for code in codes if code in KIND_OF_CODE), None)


class _Words:
    """An error's own words."""

    def __init__(self, text: str, request: Any) -> None:
        self.are_of_a_parser = UNPARSED.search(text) is not None
        self.are_of_a_grammar = NO_GRAMMAR.search(text) is not None
        self._text = QUOTATION.sub("", text)
        self._request = request

    def say(self, pattern: re.Pattern[str]) -> bool:
        return any(not self._is_quoted(found) for found in pattern.finditer(self._text))

    def _is_quoted(self, found: re.Match[str]) -> bool:
        """Whether the request has these words too, along with what stands before or after them."""
        sent = json.dumps(self._request)
        before = self._text[max(0, found.start() - 12) : found.end()]
        after = self._text[found.start() : found.end() + 12]
        return before in sent or after in sent


def _kind_by_words(status: int, words: _Words, wait: float) -> FaultKind:
    if words.say(NO_TOOL_PARSER):
        return "no_tool_parser"
    if words.say(FILTERED):
        return "blocked"
    if status >= 500 and words.are_of_a_parser:
        return "lost"
    if status == 500 and words.are_of_a_grammar:
        return "rejected"
    if status >= 500:
        # llama.cpp tells every request "Context size has been exceeded" when the cache that they share is full.
        is_too_long = status == 500 and words.say(OVERFLOW) and words.say(OF_THIS_REQUEST)
        return "overflow" if is_too_long else "transient"
    if status in (413, 429) and words.say(TOO_LARGE):  # for the account's rate limit, which no waiting cures
        return "rejected"
    is_brief = wait > 0 or words.say(BRIEF)
    if words.say(QUOTA) or (words.say(SPENT_UNLESS_BRIEF) and not is_brief):
        return "no_quota"
    if status in (403, 429) and words.say(DAILY):
        return "no_quota"
    if words.say(BAD_KEY):
        return "bad_key"
    if status == 403:
        return "forbidden"
    if status == 429 or words.say(PER_MINUTE):
        return "throttled"
    if words.say(OVERFLOW):
        return "overflow"
    if status in (400, 404) and words.say(UNKNOWN_MODEL):
        return "unknown_model"
    return "transient" if status in (408, 409, 425, 499) else "rejected"


def _embedded_status(error: dict[str, Any]) -> tuple[int, str]:
    """The status that an error stands for, and its code if that has no known meaning."""
    for key in ("code", "status", "status_code"):
        if re.fullmatch(r"[45]\d\d", str(error.get(key))):
            return int(error[key]), ""
    codes = [str(error[key]).lower() for key in ("code", "type") if error.get(key) not in (None, "", "error")]
    status = next((STATUS_OF_CODE[code] for code in codes if code in STATUS_OF_CODE), 500)
    return status, codes[0] if codes and codes[0] not in STATUS_OF_CODE else ""


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            try:
                moment = parsedate_to_datetime(headers.get(name, ""))
            except (ValueError, OverflowError):
                continue
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return 0.0
