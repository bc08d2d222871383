"""The one place that decides what a server's error means."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

FaultKind = Literal[
    "transient",  # send it again, a few times
    "unavailable",  # the server is down or restarting: wait for it
    "throttled",  # wait, and send fewer at once
    "overflow",  # the prompt does not fit the context window
    "rejected",  # this request will never be accepted, though others may
    "bad_key",
    "no_quota",
    "unknown_model",
    "no_tool_parser",
]

OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|maximum (model|prompt|sequence) length|max_model_len|max_seq_len"
    r"|(prompt|input|request|message)s? (is |was |are )?too long|too many (input )?tokens|input[ _]tokens"
    r"|input (length|token count).{0,60}exceed|max_tokens must be at least 1|`inputs` tokens \+"
    r"|exceeded.{0,20}token limit",
    re.IGNORECASE,
)
QUOTA = re.compile(
    r"insufficient[ _](quota|credits|balance|funds)|credit balance|out of credits"
    r"|billing[ _](hard[ _])?limit|(spend|spending|usage|monthly) (limit|cap|quota)|budget.{0,20}exceeded",
    re.IGNORECASE,
)
DAILY = re.compile(r"per[ _-]?day|daily (quota|limit)", re.IGNORECASE)
SPENT_UNLESS_BRIEF = re.compile(r"exceeded your current quota|quota (is |has been )?exhausted", re.IGNORECASE)
BRIEF = re.compile(r"per[ _-]?(minute|second)|retry ?(in|delay)", re.IGNORECASE)
BAD_KEY = re.compile(r"(invalid|incorrect)[ _](api[ _-]?)?key|api key not valid|authentication[ _]error", re.IGNORECASE)
UNKNOWN_MODEL = re.compile(r"model_not_found|model\b.{0,200}(does not exist|not found)|(unknown|invalid) model", re.I)
FLAGGED = re.compile(r"moderation|flagged|content[ _](policy|filter)|<html", re.IGNORECASE)  # or by a firewall
ECHO = re.compile(r"""\\*['"]input\\*['"]: .*""", re.DOTALL)  # validation errors quote the request
STATUS_OF_TYPE = {"invalid_request": 400, "badrequest": 400, "permission": 403, "rate_limit": 429, "overloaded": 503}


class Fault(Exception):
    """One request failed."""

    def __init__(self, kind: FaultKind, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.kind, self.retry_after = kind, retry_after


def classify(status: int, body: Any, headers: Mapping[str, str] = {}) -> Fault:
    """`body` is an error as the server sent it. Inside a 200, its own code stands for the status."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict) and error.get("error") and not isinstance(error.get("message"), str):
        error = error["error"]  # what is beside it, such as usage or the model's own text, says nothing of its kind
    fields = error if isinstance(error, dict) else {}
    text = error if isinstance(error, str) else json.dumps(error)
    if status == 200:
        status = _embedded_status(fields["error"] if isinstance(fields.get("error"), dict) else fields)
    said = fields.get("message") or fields.get("detail") or text
    wait = _retry_after(headers)
    return Fault(_kind(status, ECHO.sub("", text), wait), f"HTTP {status}: {' '.join(str(said).split())}", wait)


def _kind(status: int, text: str, wait: float) -> FaultKind:
    is_brief = wait > 0 or BRIEF.search(text)
    is_spent = QUOTA.search(text) or (SPENT_UNLESS_BRIEF.search(text) and not is_brief)
    if status == 402 or is_spent or (status in (403, 429) and DAILY.search(text)):
        return "no_quota"
    if status == 401 or BAD_KEY.search(text) or (status == 403 and not FLAGGED.search(text)):
        return "bad_key"
    if status == 429:
        return "throttled"
    if status in (502, 503, 529):
        return "unavailable"
    if "enable-auto-tool-choice" in text or "tool-call-parser" in text:
        return "no_tool_parser"
    if status <= 500 and OVERFLOW.search(text):
        return "overflow"
    if status in (400, 404) and UNKNOWN_MODEL.search(text):
        return "unknown_model"
    return "transient" if status >= 500 or status in (408, 409, 425) else "rejected"


def _embedded_status(error: dict[str, Any]) -> int:
    for key in ("code", "status", "status_code"):
        if re.fullmatch(r"[45]\d\d", str(error.get(key))):
            return int(error[key])
    label = f"{error.get('type')} {error.get('code')}".lower()
    return next((status for name, status in STATUS_OF_TYPE.items() if name in label), 500)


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
