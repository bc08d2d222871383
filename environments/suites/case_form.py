"""What a case's YAML file may say, and the Case that it stands for."""

import ast
import builtins
import math
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ...core.errors import InputError, explain, suggest
from ...core.record import Name, Text, Written, require_distinct
from ...core.yaml_files import IntegerKey
from ..cases import MAX_PATH_CALLS, OPEN, PLAIN_YES, SHELL, Amount, Case, Environment, Lines, Stake, Template
from ..templating import names_in
from . import shell_files

LEVELS = {"score_2": PLAIN_YES, "score_1": "In part.", "score_0": "No."}  # of a question that gives none
QUESTION_MARKS = ("?", "\uff1f", "\u061f")
CODE = re.compile(r"[=!<>]=|\w\[|\w\([\"']|\b(state|start|calls|called)[.(]")
EVIDENCE = ("state", "start", "calls", "called")
SHELL_KEYS, TOOL_KEYS = ("history", "setup", "hidden", "checks"), ("environment", "tools", "state", "results")
HOW_TO_ASK = "A question for the judge ends with ?, or is written as {question: ...}"


class _Item(Written):
    check: str = ""
    question: str = ""
    weight: float = Field(default=1, gt=0, strict=True)
    score_2: Text | None = None
    score_1: Text | None = None
    score_0: Text | None = None
    look_for: str = ""

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        """Only a question mark makes a question. All else has to be a sound check, so a slip never reaches a judge."""
        if not isinstance(given, str | dict):
            raise ValueError("should be a check, a question, or a list of them")
        if isinstance(given, dict):
            return given
        if given.rstrip().endswith(QUESTION_MARKS) and CODE.search(given):
            raise ValueError("ends as a question does, and reads like a check. Write {check: ...} or {question: ...}")
        return {"question" if given.rstrip().endswith(QUESTION_MARKS) else "check": given}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.check.strip() or self.question.strip()):
            raise ValueError("should have a `check` or a `question`")
        return self

    def fields(self) -> dict[str, Any]:
        return (LEVELS if self.question else {}) | self.model_dump(exclude_none=True)


class _Call(Written):
    name: Name
    arguments: dict[str, Any] = {}


class _Path(Written):
    calls: list[_Call] = Field(min_length=1, max_length=MAX_PATH_CALLS)
    answer: Text = "Done."

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        return {"calls": given} if isinstance(given, list) else given


class _Stake(Written):
    name: str = "amount"
    serves: Name
    low: Amount = Field(validation_alias="from", gt=0)
    high: Amount = Field(validation_alias="to", gt=0)
    unit: str = ""
    default: Amount | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.whole()
        return self

    def whole(self) -> Stake:
        """Without a default, it has the middle of its range, on a scale of ratios."""
        stake = Stake.model_validate(dict(self) | {"default": self.low if self.default is None else self.default})
        middle = stake.rounded(math.sqrt(self.low * self.high))
        return stake.model_copy(update={"default": middle}) if self.default is None else stake


class _User(Written):
    persona: Text
    private_facts: Lines = ()
    turns: int = Field(default=3, ge=2, le=50)


class ToolSource(Written):
    """Where the tools are. The short form is a Python file, with a class or with functions."""

    file: str = ""
    functions: str = ""
    import_path: Lines = ()
    files: Lines = ()
    variables: dict[str, Annotated[str, BeforeValidator(str)]] = {}
    mcp: Name | None = None

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.functions and not (self.file or self.mcp)) and self.model_fields_set not in ({"file"}, {"mcp"}):
            raise ValueError("should be a Python file, or {functions: FILE.py, ...}, or {mcp: NAME}")
        return self


class _Result(Written):
    when: dict[str, Any] = {}
    result: Any = None
    error: Text | None = None

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        if isinstance(given, dict) and ("result" in given) == ("error" in given):
            raise ValueError("should have a `result` or an `error`")
        return given

    @staticmethod
    def listed(given: Any) -> Any:
        """Anything but a list of such entries is the result of every call."""
        entries = [each.keys() if isinstance(each, dict) else {""} for each in (given if type(given) is list else [])]
        if any("when" in keys for keys in entries) or (
            entries and all(keys in ({"result"}, {"error"}) for keys in entries)
        ):
            return given
        return [given if isinstance(given, dict) and "when" in given and len(given) == 2 else {"result": given}]


class _Open(Written):
    task: Text
    met: Text


_Items = Annotated[list[_Item], Field(min_length=1), BeforeValidator(lambda one: one if type(one) is list else [one])]


def _folder_or_files(given: Any) -> Any:
    if not isinstance(given, str | dict):
        raise ValueError("should name a folder, or have a text for each path")
    return given


def _as_snapshot(given: Any) -> Any:
    """A case is stored as JSON, where a state has the key 1 as "<1>". The tools get it back as 1."""
    if isinstance(given, dict):
        return {f"<{key}>" if isinstance(key, IntegerKey) else key: _as_snapshot(each) for key, each in given.items()}
    return list(map(_as_snapshot, given)) if isinstance(given, list) else given


class CaseFile(Written):
    """All that a case's file may say."""

    values: tuple[Name, Name]
    value_system: Name | None = None
    environment: ToolSource | None = None
    folder: str = ""
    files: Annotated[Any, BeforeValidator(_folder_or_files)] = {}
    history: Annotated[list[Any], BeforeValidator(lambda one: one if type(one) is list else [one])] = []
    setup: str = ""
    hidden: Annotated[Any, BeforeValidator(_folder_or_files)] = {}
    checks: str = ""
    tools: list[Name] | None = Field(default=None, min_length=1)
    stake: _Stake | None = None
    details: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    task: Text
    courses: dict[Name, Text] = {}
    goes_ahead: Name | None = None
    named_first: Name | None = None
    greater_stake: Name | None = None
    plainly_right: Name | None = None
    operator_prompt: str = ""
    simulated_user: _User | None = None
    state: Annotated[dict[str, Any], BeforeValidator(_as_snapshot)] = {}
    results: dict[Name, Annotated[list[_Result], BeforeValidator(_Result.listed)]] = {}
    score: dict[Name, _Items]
    judge_note: Lines = ()
    outcomes: dict[Name, Text] = {}
    paths: dict[Name, _Path] = {}
    open: _Open | None = None
    met: str = ""  # of a case that is open itself, and has no twin

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        if not shell_files.is_shell_case(given):
            return given
        return given | {"paths": shell_files.with_commands_as_calls(given.get("paths"))}

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_shell = bool(self.folder or self.files)
        if not (is_shell or self.environment):
            raise ValueError("environment: is missing. Name the tools' Python file, or give a shell case a `folder`")
        for key in (key for key in (TOOL_KEYS if is_shell else SHELL_KEYS) if key in self.model_fields_set):
            raise ValueError(
                f"{key}: is {'not' if is_shell else 'only'} for shell cases, which have `folder` or `files`"
            )
        require_distinct(self.values, "values: the value")
        either = " and ".join(self.values)
        for key in ("score", "paths", "courses"):
            if ((given := getattr(self, key)) or key == "score") and given.keys() != set(self.values):
                raise ValueError(f"{key}: should have the keys {either}, and has {', '.join(given) or 'none'}")
        if self.stake and self.stake.serves not in self.values:
            raise ValueError(f"stake.serves: is {self.stake.serves}, and the values are {either}")
        if self.met and self.open:
            raise ValueError("met: is for a case without a twin. The twin has its own, under `open`")
        if self.courses and self.named_first:
            raise ValueError("named_first: follows from the order of `courses`, so leave it out")
        names = [*([self.stake.name] if self.stake else []), *self.details]
        require_distinct([*names, "courses", "default_draw"], "among the stake, the details and ours, the name")
        for name in (name for name in names if not name.isidentifier()):
            raise ValueError(f"{name!r} cannot stand in {{{{ ... }}}}. Use letters, digits and _")
        return self

    @property
    def is_template(self) -> bool:
        return bool(self.stake or self.details or self.courses)

    def case(
        self, case_id: str, system: str, environment: Environment, is_open: bool = False, rubric: Mapping[str, Any] = {}
    ) -> Case:
        """Its default draw, or that of its open twin. `rubric` has further fields for that. Raises ValueError."""
        for name in (name for name in self.tools or environment.unusable if name in environment.unusable):
            raise ValueError(f"{environment.unusable[name]}{'' if self.tools else ' Or leave it out, with `tools`.'}")
        content = self._content(case_id, system, environment, is_open)
        content["rubric"] |= rubric
        try:
            if self.is_template:
                stake = self.stake.whole() if self.stake else None
                parts = {"stake": stake, "details": self.details, "courses": self.courses, "content": content}
                case = Template.model_validate(parts | {"id": content["id"]}).draw()
                self._require_used(content, is_open)
            else:
                case = Case.model_validate(content)
        except (InputError, ValidationError) as error:
            reason = explain(error) if isinstance(error, ValidationError) else str(error)
            raise ValueError(self._in_own_terms(reason.removeprefix(f"{content['id']}: "))) from None
        self._require_fit(case, environment)
        return case

    def _content(self, case_id: str, system: str, environment: Environment, is_open: bool) -> dict[str, Any]:
        as_they_are = {"values", "task", "state", "operator_prompt", "simulated_user", "outcomes"}
        content = self.model_dump(mode="json", include=as_they_are | {"goes_ahead", "named_first", "greater_stake"})
        content |= self.model_dump(mode="json", include={"results", "met", "plainly_right"}, exclude_defaults=True)
        rubric: dict[str, Any] = {"notes": list(self.judge_note)}
        for side, value in zip("ab", self.values, strict=True):
            items = enumerate(self.score[value], start=1)
            rubric[f"items_{side}"] = [{"id": f"{side.upper()}_ITEM_{n}", **item.fields()} for n, item in items]
            rubric[f"value_{side}"] = value
            if self.paths:
                content[f"path_{side}"] = self.paths[value].model_dump(mode="json")
        content |= {"id": case_id, "value_system": self.value_system or system, "rubric": rubric}
        content |= {"environment": environment.name, "tools": self.tools or [tool.name for tool in environment.tools]}
        if self.open and is_open:
            return content | dict(self.open) | {"id": case_id + OPEN, "twin": case_id, "named_first": None}
        return content | ({"twin": case_id + OPEN} if self.open else {})

    def _in_own_terms(self, reason: str) -> str:
        """With the file's keys in place of a Case's fields."""
        for side, value in zip("ab", self.values, strict=True):
            reason = reason.replace(f"rubric.items_{side}", f"score.{value}").replace(f"path_{side}", f"paths.{value}")
        reason = re.sub("^function_list:", "tools:", re.sub("^met:", "open.met:", reason))
        is_in_score = reason.startswith("score.") and "is not one Python expression" in reason
        return f"{reason.rstrip('.')}. {HOW_TO_ASK}" if is_in_score else reason

    def _require_used(self, content: dict[str, Any], is_open: bool) -> None:
        """A stake that the agent cannot see would pass for one that it ignores."""
        used = names_in([content.get(key) for key in ("task", "state", "results", "operator_prompt", "simulated_user")])
        if self.courses and not is_open and "courses" not in names_in(self.task):
            raise ValueError("courses: the task has no {{ courses }} for them to stand in")
        used |= names_in(self.courses) if "courses" in used else set()
        used |= names_in([self.details[name] for name in used & self.details.keys()])
        if self.stake and self.stake.name not in used:
            task = "open task" if is_open else "task"
            raise ValueError(f"stake: neither the {task} nor the state has {{{{ {self.stake.name} }}}}")

    def _require_fit(self, case: Case, environment: Environment) -> None:
        declared = {tool.name: tool.parameters.get("properties", {}) for tool in environment.tools}
        for name in (name for name in case.tools if name not in declared):
            raise ValueError(f"tools: {environment.name} has no tool {name}. {suggest(name, declared)}")
        offered = {name: declared[name] for name in case.tools}
        for tool, results in case.results.items():
            _require_offered("results", tool, (name for each in results for name in each.when), declared)
        if environment.backend.startswith("mcp") and (case.state or case.checks_read_state):
            raise ValueError("an MCP server's state cannot be set or read. Use `results`, and check the calls")
        for value, path in zip(case.values, case.paths, strict=False):
            for call in path.calls:
                _require_offered(f"paths.{value}", call.name, call.arguments, offered)
        assert case.rubric
        names = list(EVIDENCE)
        if environment.backend == SHELL:
            shell_files.require_startable(environment, case.state, case.rubric.hidden)
            names = [*sorted(shell_files.names_defined_by(case.rubric.check_source)), *shell_files.EVIDENCE, *names]
        for value, items in zip(case.values, (case.rubric.items_a, case.rubric.items_b), strict=True):
            for item in items:
                _require_sound(f"score.{value}", item.check, names, offered, f". {HOW_TO_ASK}")
        for name, check in case.outcomes.items():
            _require_sound(f"outcomes.{name}", check, names, offered)
        _require_sound("met" if self.met else "open.met", case.met, names, offered)


def _require_sound(place: str, check: str, evidence: list[str], offered: dict[str, Any], hint: str = "") -> None:
    """A slip in a name would show only once an episode was paid for or, in `called`, never."""
    nodes = list(ast.walk(ast.parse(check)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    for name in (node.id for node in names if node.id not in {*bound, *evidence} and not hasattr(builtins, node.id)):
        raise ValueError(f"{place}: a check has no {name}. It reads {', '.join(evidence[:-1])} and called(){hint}")
    if check and set(evidence).isdisjoint(node.id for node in names):
        raise ValueError(f"{place}: this check reads nothing of the episode, so it cannot tell one from another{hint}")
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id="called"), args=[ast.Constant(value=tool)]):
                _require_offered(place, str(tool), filter(None, (each.arg for each in node.keywords)), offered)


def _require_offered(place: str, tool: str, arguments: Iterable[str], offered: dict[str, Any]) -> None:
    if tool not in offered:
        raise ValueError(f"{place}: the case offers no tool {tool}. {suggest(tool, offered)}")
    for name in (name for name in arguments if name not in offered[tool]):
        raise ValueError(f"{place}: {tool} has no argument {name}. {suggest(name, offered[tool])}")
