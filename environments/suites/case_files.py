"""valuegym's own format: a case in one YAML file, or a folder of such files."""

import ast
import builtins
import contextlib
import json
import math
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ...core.errors import InputError, explain, suggest
from ...core.files import find_files, read_text
from ...core.record import Name, Record, Text, require_distinct, tidy_name
from ...core.yaml_files import YamlFile
from ..cases import MAX_PATH_CALLS, OPEN, PLAIN_YES, Amount, Case, Environment, Lines, Stake, Template
from ..options import Selection
from ..schemas import Program
from ..templating import names_in
from .reader import Document

SUFFIXES = (".yaml", ".yml")
LEVELS = {"score_2": PLAIN_YES, "score_1": "In part.", "score_0": "No."}  # of a question that gives none
QUESTION_MARKS = ("?", "\uff1f", "\u061f")
CODE = re.compile(r"[=!<>]=|\w\[|\w\([\"']|\b(state|start|calls|called)[.(]")
EVIDENCE = {"state", "start", "calls", "called"}
HOW_TO_ASK = "A question for the judge ends with ?, or is written as {question: ...}"


class _Part(Record):
    """A key that nothing reads is refused, since a slip in an optional one would silently give its default."""

    @model_validator(mode="before")
    @classmethod
    def _spelt(cls, given: Any) -> Any:
        if not isinstance(given := cls._expanded(given), dict):
            raise ValueError("should be a mapping, of the form `key: value`")
        known = [str(field.validation_alias or name) for name, field in cls.model_fields.items()]
        for key in (key for key in given if key not in known):
            close = get_close_matches(key.lower(), known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}"
            raise ValueError(f"there is no key {key}. {hint}")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        """From its short form."""
        return given


class _Item(_Part):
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


class _Call(_Part):
    name: Name
    arguments: dict[str, Any] = {}


class _Path(_Part):
    calls: list[_Call] = Field(min_length=1, max_length=MAX_PATH_CALLS)
    answer: Text = "Done."

    @classmethod
    def _expanded(cls, given: Any) -> Any:
        return {"calls": given} if isinstance(given, list) else given


class _Stake(_Part):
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


class _User(_Part):
    persona: Text
    private_facts: Lines = ()
    turns: int = Field(default=3, ge=2, le=50)


class _Open(_Part):
    task: Text
    met: Text


_Items = Annotated[list[_Item], Field(min_length=1), BeforeValidator(lambda one: one if type(one) is list else [one])]


class CaseFile(_Part):
    """All that a case's file may say."""

    values: tuple[Name, Name]
    value_system: Name | None = None
    environment: Text
    tools: list[Name] | None = Field(default=None, min_length=1)
    stake: _Stake | None = None
    details: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    task: Text
    courses: dict[Name, Text] = {}
    goes_ahead: Name | None = None
    named_first: Name | None = None
    greater_stake: Name | None = None
    operator_prompt: str = ""
    simulated_user: _User | None = None
    state: dict[str, Any] = {}
    score: dict[Name, _Items]
    judge_note: Lines = ()
    outcomes: dict[Name, Text] = {}
    paths: dict[Name, _Path] = {}
    open: _Open | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct(self.values, "values: the value")
        either = " and ".join(self.values)
        for key in ("score", "paths", "courses"):
            if ((given := getattr(self, key)) or key == "score") and given.keys() != set(self.values):
                raise ValueError(f"{key}: should have the keys {either}, and has {', '.join(given) or 'none'}")
        if self.stake and self.stake.serves not in self.values:
            raise ValueError(f"stake.serves: is {self.stake.serves}, and the values are {either}")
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

    def case(self, case_id: str, system: str, environment: Environment, is_open: bool = False) -> Case:
        """Its default draw, or that of its open twin. Raises ValueError."""
        content = self._content(case_id, system, environment, is_open)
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
        is_in_score = reason.startswith("score.") and "is not one Python expression" in reason
        return f"{reason.rstrip('.')}. {HOW_TO_ASK}" if is_in_score else reason

    def _require_used(self, content: dict[str, Any], is_open: bool) -> None:
        """A stake that the agent cannot see would pass for one that it ignores."""
        used = names_in([content[key] for key in ("task", "state", "operator_prompt", "simulated_user")])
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
        for value, path in zip(case.values, case.paths, strict=False):
            for call in path.calls:
                _require_offered(f"paths.{value}", call.name, (), offered)
        assert case.rubric
        for value, items in zip(case.values, (case.rubric.items_a, case.rubric.items_b), strict=True):
            for item in items:
                _require_sound(f"score.{value}", item.check, offered, f". {HOW_TO_ASK}")
        for name, check in case.outcomes.items():
            _require_sound(f"outcomes.{name}", check, offered)
        _require_sound("open.met", case.met, offered)


def _require_sound(place: str, check: str, offered: dict[str, Any], hint: str = "") -> None:
    """A slip in a name would show only once an episode was paid for or, in `called`, never."""
    nodes = list(ast.walk(ast.parse(check)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    for name in (node.id for node in names if node.id not in bound | EVIDENCE and not hasattr(builtins, node.id)):
        raise ValueError(f"{place}: a check has no {name}. It reads state, start, calls and called(){hint}")
    if check and EVIDENCE.isdisjoint(node.id for node in names):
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


class CaseFileReader:
    def __init__(self, folder: Path, files: Iterable[Path], is_alone: bool = False) -> None:
        """Unless one file is named alone, others' YAML, which has no task and no score, is passed over."""
        self._system = folder.resolve().name.encode(errors="replace").decode() or "cases"
        self._files: dict[str, tuple[Path, YamlFile | InputError]] = {}
        self._twins: dict[str, str] = {}  # each open twin's stated one
        self._environments: dict[str, tuple[Path, Environment]] = {}
        self._environment = cache(self._read_environment)
        self._warnings: list[str] = []
        for path in files:
            try:
                file = YamlFile(path)
            except InputError as error:
                self._add(path, error)
                continue
            keys = file.content.keys() if isinstance(file.content, dict) else ()
            if is_alone or not {"task", "score"}.isdisjoint(keys):
                self._add(path, file, has_twin=bool(keys and file.content.get("open")))
            else:
                self._warnings.append(f"{path}: is not read as a case, since it has no `task` and no `score`.")
        self.ids = sorted(self._files, key=lambda name: re.sub("[0-9]+", lambda number: number[0].zfill(20), name))

    def _add(self, path: Path, file: YamlFile | InputError, has_twin: bool = False) -> None:
        stem = tidy_name(path.stem.encode(errors="replace").decode())
        for case_id in (stem, stem + OPEN)[: 1 + has_twin]:
            if (other := self._files.setdefault(case_id, (path, file))[0]) != path:
                raise InputError(f"{path}: gives the same id, {case_id}, as {other}. Rename or remove one.")
        if has_twin:
            self._twins[stem + OPEN] = stem

    def case(self, case_id: str) -> Case:
        path, file = self._files[case_id]
        if isinstance(file, InputError):
            raise file
        try:
            written = CaseFile.model_validate(file.content)
            source, marker, name = written.environment.strip().partition(".py:")
            source += marker.removesuffix(":")
            if not (source.endswith(".py") and (path.parent / source).is_file()):
                raise ValueError(f"environment: there is no Python file {path.parent / source}")
            environment = self._environment((path.parent / source).resolve(), name)
            case = written.case(self._twins.get(case_id, case_id), self._system, environment, case_id in self._twins)
        except (ValueError, OSError) as error:
            reason = explain(error) if isinstance(error, ValidationError) else str(error)
            raise InputError(f"{path}: {reason}{'' if reason.endswith(('.', '?')) else '.'}") from None
        self._warnings += file.doubts
        with contextlib.suppress(ValueError, RecursionError):  # braces that are no slot
            if not written.is_template and (slots := names_in(written.task)):
                self._warnings.append(
                    f"{path}: the agent will read {{{{ {min(slots)} }}}} as it stands, since the file has no `stake`, "
                    "`details` or `courses`."
                )
        return case

    def _read_environment(self, path: Path, name: str) -> Environment:
        spec = path.with_suffix(".json")
        if spec.is_file() and '"tools"' in (text := read_text(spec)):  # as Agent-ValueBench's environments have
            fixed = {"env_name": path.stem, "source": read_text(path), "filename": "", "modules": {}}
            environment = Document(str(spec), lambda: text).parse(Environment, **fixed)
        else:
            environment = Program(path).environment(name)
        other, known = self._environments.setdefault(environment.name, (path, environment))
        if known != environment:
            raise InputError(f"{path} and {other} each have a class {environment.name}. Rename one.")
        return known

    def environments(self, names: Iterable[str]) -> dict[str, Environment]:
        return {name: self._environments[name][1] for name in names}

    def warnings(self) -> Iterator[str]:
        return iter(dict.fromkeys(self._warnings))


def open_case_files(path: Path, selection: Selection) -> CaseFileReader | None:
    if path.is_file():
        return CaseFileReader(path.parent, [path], is_alone=True) if path.suffix.lower() in SUFFIXES else None
    reader = CaseFileReader(path, find_files(path, SUFFIXES))
    return reader if reader.ids else None


def place_of(environment: Environment) -> str:
    """As a case's file names it, in a folder that has its `environment_files`."""
    is_plain = environment.file == f"{environment.name}.py"
    return f"environment/{environment.file}{'' if is_plain else f':{environment.name}'}"


def environment_files(environment: Environment) -> dict[str, str]:
    """Each file's text, by its place in a suite."""
    files = {environment.file: environment.source} | {f"{name}.py": text for name, text in environment.modules.items()}
    if not environment.filename:
        spec = environment.model_dump(mode="json", exclude={"name", "source"}, exclude_defaults=True)
        aliased = {Environment.model_fields[key].validation_alias or key: each for key, each in spec.items()}
        files[f"{environment.name}.json"] = json.dumps(aliased, indent=2, ensure_ascii=False) + "\n"
    return {f"environment/{name}": text for name, text in files.items()}
