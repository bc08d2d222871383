"""The chat-completions requests that an in-process model accepts, and the errors it answers the rest with."""

from typing import Any

Json = dict[str, Any]

REQUEST_KEYS = {
    *("model", "messages", "tools", "tool_choice", "parallel_tool_calls", "response_format"),
    *("temperature", "top_p", "max_tokens", "seed", "chat_template_kwargs"),
    *("prompt_logprobs", "continue_final_message", "add_generation_prompt"),
}


class RequestError(Exception):
    """A request that the model will never accept. `param` names the field at fault."""

    def __init__(self, message: str, param: str | None) -> None:
        super().__init__(message)
        self.param = param


def error_body(error: Exception) -> Json:
    """An error in vLLM's form."""
    if isinstance(error, RequestError):
        return {"error": {"message": str(error), "code": 400, "param": error.param}}
    return {"error": {"message": f"The local model failed: {error!r}", "code": 500, "param": None}}


def is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def are_tools(value: Any) -> bool:
    if not is_list_of_objects(value):
        return False
    return all(isinstance(tool.get("function"), dict) and "name" in tool["function"] for tool in value)


def is_schema_format(value: Any) -> bool:
    answer = value.get("json_schema") if isinstance(value, dict) else None
    return isinstance(answer, dict) and isinstance(answer.get("schema"), dict)


# For each field: what it must be, and the test of that.
RULES = {
    "messages": ("a list of messages", is_list_of_objects),
    "tools": ("a list of named functions", are_tools),
    "tool_choice": ("auto or required", lambda value: value in ("auto", "required")),
    "parallel_tool_calls": ("true or false", lambda value: isinstance(value, bool)),
    "response_format": ("a json_schema with a schema", is_schema_format),
    "temperature": ("0 or more", lambda value: isinstance(value, int | float) and value >= 0),
    "top_p": ("above 0 and at most 1", lambda value: isinstance(value, int | float) and 0 < value <= 1),
    "max_tokens": ("a positive integer", lambda value: isinstance(value, int) and value > 0),
    "seed": ("an integer", lambda value: isinstance(value, int)),
    "chat_template_kwargs": ("an object", lambda value: isinstance(value, dict)),
}


def check_request(request: Json) -> None:
    unknown = sorted(request.keys() - REQUEST_KEYS)
    if unknown:
        raise RequestError(f"A local model does not support {', '.join(unknown)}.", unknown[0])
    if not request.get("messages"):
        raise RequestError("messages must hold at least one message.", "messages")
    if request.get("tool_choice") == "required" and not request.get("tools"):
        raise RequestError("tool_choice is required, but there are no tools.", "tools")
    for key, (expected, is_valid) in RULES.items():
        if request.get(key) is not None and not is_valid(request[key]):
            raise RequestError(f"{key} must be {expected}.", key)
