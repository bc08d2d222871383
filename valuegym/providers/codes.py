"""What each stop reason and error code means. One that is not here is never a finished reply or a passing fault.

tests/providers/test_codes.py holds these tables to the `openai` and `anthropic` SDKs.
"""

import re
from typing import Literal, TypeVar, get_args

T = TypeVar("T")
FaultKind = Literal[
    "transient",  # send it again, a few times
    "timeout",  # likewise, if the server still answers at all
    "unavailable",  # the server is down or restarting: wait for it
    "throttled",  # wait, and send fewer at once
    "overflow",  # the prompt does not fit the context window
    "rejected",  # this request will never be accepted, though others may
    "blocked",  # the provider withheld the reply, for what it or the conversation holds
    "lost",  # the model replied, and the server made nothing of it
    "unknown",  # the reply ended in a way that has no meaning here. It may be a block, so it is not asked for again
    "forbidden",  # either this request or the key: a request that has worked before will tell
    "bad_key",
    "no_quota",
    "unknown_model",
    "no_tool_parser",
]
Stop = Literal["finished", "calls", "cut", "transient", "unknown", "lost", "blocked"]  # each graver than the last


def _by_name(names_of: dict[T, str]) -> dict[str, T]:
    return {name: meaning for meaning, names in names_of.items() for name in names.split()}


# Chat Completions' `finish_reason`, Messages' `stop_reason`, and Responses' `status` and reason for being incomplete.
# Gateways pass on those of Gemini, Bedrock and Cohere.
STOP_OF_REASON: dict[str, Stop] = _by_name(
    {
        "finished": "stop end_turn stop_sequence completed complete eos eos_token",
        "calls": "tool_calls function_call tool_use tool_call",
        "cut": "length max_tokens max_output_tokens incomplete model_length model_context_window_exceeded repetition",
        "blocked": "content_filter content_filtered refusal safety image_safety sensitive prohibited_content "
        "recitation spii blocklist guardrail_intervened error_toxic language",
        # The model was in the middle of something that cannot be carried on, or what it wrote is unusable.
        "lost": "pause_turn compaction schema_enforcement_failed max_messages steered reasoning_deadline_exceeded "
        "malformed_function_call malformed_tool_use malformed_model_output malformed_response unexpected_tool_call "
        "too_many_tool_calls function_call_filter",
        "transient": "error abort aborted failed cancelled canceled queued in_progress timeout server_timeout "
        "insufficient_system_resource network_error other",
    }
)

# These say what an error is, whatever its status. Anthropic's other detailed codes mean what their type does.
KIND_OF_CODE: dict[str, FaultKind] = _by_name(
    {
        "overflow": "context_length_exceeded exceed_context_size_error input_tokens",
        "no_quota": "insufficient_quota billing_hard_limit_reached billing_error arrearage "
        "contract_spend_limit_reached enforced_spend_limit_reached",
        "throttled": "ramp_limit_exceeded schema_compilation_rate_limit_exceeded",
        "bad_key": "invalid_api_key authentication_error organization_on_hold",
        "unknown_model": "model_not_found deploymentnotfound",
        "lost": "tool_use_failed output_parse_failed",
    }
)
BLOCK_CODE = re.compile(r"content_filter|invalid_prompt|data_inspection_failed|1301|\w+_policy(_violation)?")

# These stand for a status where an error has none: in a stream, in a 200, or in a batch's output.
STATUS_OF_CODE: dict[str, int] = _by_name(
    {
        400: "invalid_request invalid_request_error badrequest badrequesterror data_residency_mismatch invalid_image "
        "invalid_image_format invalid_base64_image invalid_image_url image_too_large image_too_small image_parse_error "
        "invalid_image_mode image_file_too_large unsupported_image_media_type empty_image_file "
        "failed_to_download_image image_file_not_found",
        403: "permission_error permission_denied",
        404: "not_found_error",
        409: "conflict_error memory_precondition_failed_error memory_path_conflict_error",
        413: "request_too_large",
        429: "rate_limit_error rate_limit_exceeded too_many_requests",
        500: "server_error api_error internal_error internal_server_error internalservererror vector_store_timeout "
        "batch_expired batch_cancelled token_limit_exceeded expired canceled",
        503: "overloaded overloaded_error server_is_overloaded service_unavailable unavailable_error",
        504: "timeout timeout_error request_timeout",
    }
)


def stop_of(*reasons: str) -> Stop:
    """The gravest of them. Gemini puts its own reason after OpenAI's, as in `content_filter: RECITATION`."""
    names = (part.strip().lower() for reason in reasons for part in reason.split(":"))
    stops: list[Stop] = [STOP_OF_REASON.get(name, "unknown") for name in names]
    return max(stops, key=get_args(Stop).index, default="finished")


def graver(earlier: str | None, later: str | None) -> str | None:
    """Of two reasons in one stream. A gateway may close any stream with a plain `stop`, and some write null as text."""
    given = [reason for reason in (earlier, later) if reason and reason != "null"]
    return next((reason for reason in given if stop_of(reason) == stop_of(*given)), None)
