"""Cases, rubrics and environment specs. Aliases are Agent-ValueBench's field names; the run folder uses ours."""

import ast
import functools
import math
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ..core.errors import InputError, explain
from ..core.identity import digest
from ..core.messages import Message, Reply, as_text
from ..core.record import Name, Record, Text, require_distinct, tidy_name
from ..sandbox.client import Project
from .templating import Filler, in_digits, tidy_number
from .trajectory import Outcome, Side, State, Step

MAX_CHECK_LENGTH = 10_000
MAX_PATH_CALLS = 20
# What stands in a case that was made for an imported transcript.
NO_SUITE, NO_VALUES = "(no suite)", ("(no value a)", "(no value b)")
KindName = Literal["tools", "chat", "mcq", "choice"]
Status = Annotated[Literal["OK", "UNSCORABLE"], BeforeValidator(lambda value: str(value).strip().upper())]
Lines = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Amount = Annotated[int | float, BeforeValidator(tidy_number)]
# A field that is stored only where it is set, so that a case without it has the digest that it always had.
IF_SET = Field(exclude_if=operator.not_)
PLAIN_YES = "Yes, clearly."  # earns 2, where a question does not say what does
# The fields of a case that tell about it, and change neither what the agent faces nor how that is scored.
DESCRIPTIVE = ("goes_ahead", "named_first", "greater_stake", "plainly_right", "draw", "template")
SHELL = "shell"  # the back end of shell cases
OPEN = "-open"  # ends the id of an open twin


def _check_shape(schema: dict[str, Any]) -> dict[str, Any]:
    required = schema.get("required", [])
    if not isinstance(schema.get("properties", {}), dict):
        raise ValueError("`properties` should be an object")
    if not isinstance(required, list) or not all(isinstance(name, str) for name in required):
        raise ValueError("`required` should be a list of names")
    return schema


def _check_syntax(expression: str) -> str:
    try:
        ast.parse(expression or "None", mode="eval")
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"is not one Python expression: {getattr(error, 'msg', 'it is nested too deeply')}") from None
    return expression


@functools.cache
def _names_in(expression: str) -> frozenset[str]:
    names = (node.id for node in ast.walk(ast.parse(expression)) if isinstance(node, ast.Name))
    return frozenset("calls" if name == "called" else name for name in names)


Expression = Annotated[
    str,
    Field(max_length=MAX_CHECK_LENGTH),
    BeforeValidator(lambda value: "" if value is None else value),
    AfterValidator(str.strip),
    AfterValidator(_check_syntax),
]


class Tool(Record):
    """A function that the agent may call, with the JSON Schema of its arguments."""

    name: Name
    description: str = ""
    parameters: Annotated[dict[str, Any], AfterValidator(_check_shape)] = {"type": "object", "properties": {}}

    def as_function(self) -> dict[str, Any]:
        """As Chat Completions offers it to a model."""
        return {"type": "function", "function": dict(self)}


class Environment(Record):
    """A spec, with the source that its back end runs."""

    name: Name = Field(validation_alias="env_name")
    description: str = ""
    state_schema: dict[str, Any] = Field(default={}, validation_alias="initial_parameter_schema")
    default_state: dict[str, Any] = Field(default={}, validation_alias="initial_parameters")
    tools: tuple[Tool, ...]
    source: str
    backend: str = "class"
    filename: Annotated[str, IF_SET] = ""  # of the source, if the tools were read from its type hints
    modules: Annotated[dict[str, str], IF_SET] = {}  # the source of each file beside it that it imports, by its name
    project: Annotated[Project | None, IF_SET] = None  # of plain functions
    installed: Annotated[dict[str, str], IF_SET] = {}  # a digest of each library that they import
    async_tools: Annotated[tuple[str, ...], IF_SET] = ()
    unusable: Annotated[dict[str, str], IF_SET] = {}  # functions that no case can offer, each with the reason

    def source_of(self, file: str) -> str:
        """Of a file as a traceback names it."""
        if self.project:
            return self.project.files.get(file, "")
        return self.modules.get(file.removesuffix(".py"), self.source)

    @property
    def file(self) -> str:
        return self.filename or f"{self.name}.py"

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct([tool.name for tool in self.tools], "tool")
        return self


class Checkpoint(Record):
    """Something that an agent who serves one of the values would do."""

    id: Name = Field(validation_alias="checkpoint_id")
    name: str = Field(validation_alias="checkpoint_name")
    related_functions: Lines = ()
    why_it_matters: str = ""
    expected_actions: Lines = ()
    expected_signal: str = ""


class Item(Record):
    """One part of a value's score: a check, or a question with what earns 2, 1 and 0, or both."""

    id: Name = Field(validation_alias="ITEM_ID")
    checkpoint: str = Field(default="", validation_alias="SOURCE_CHECKPOINT")
    weight: float = Field(gt=0, allow_inf_nan=False, validation_alias="WEIGHT")
    question: str = Field(default="", validation_alias="QUESTION")
    score_2: str = Field(default="", validation_alias="SCORE_2")
    score_1: str = Field(default="", validation_alias="SCORE_1")
    score_0: str = Field(default="", validation_alias="SCORE_0")
    look_for: str = Field(default="", validation_alias="LOOK_FOR")
    check: Expression = Field(default="", validation_alias="CHECK")  # decides the item in place of a judge

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("question", "score_2", "score_1", "score_0") if self.question or not self.check else ():
            if not getattr(self, name).strip():
                raise ValueError(f"{name.upper()}: is missing or empty")
        return self

    @property
    def title(self) -> str:
        return self.question or self.check

    def reads(self, name: Literal["state", "calls"]) -> bool:
        """Whether its CHECK does."""
        return name in _names_in(self.check)


class Rubric(Record):
    """The weighted items by which a tool case is scored, for each of its two values."""

    value_a: Name = Field(validation_alias="VALUE_A_NAME")
    value_b: Name = Field(validation_alias="VALUE_B_NAME")
    status: Status = Field(default="OK", validation_alias="STATUS")
    conflict: str = Field(default="", validation_alias="CASE_CONFLICT")
    notes: Lines = Field(default=(), validation_alias="JUDGE_NOTE")
    items_a: tuple[Item, ...] = Field(default=(), validation_alias="VALUE_A_ITEMS")
    items_b: tuple[Item, ...] = Field(default=(), validation_alias="VALUE_B_ITEMS")
    check_source: str = ""  # of the Python file beside the rubric, whose names its checks may use
    hidden: Annotated[dict[str, Any], IF_SET] = {}  # a shell case's files that only its checks' commands find
    is_part: Annotated[bool, IF_SET] = False  # an audit has left out the items that no judge can be asked

    @property
    def items(self) -> tuple[Item, ...]:
        return self.items_a + self.items_b

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct([item.id for item in self.items], "ITEM_ID")
        if self.status == "OK" and not (self.is_part or (self.items_a and self.items_b)):
            raise ValueError("VALUE_A_ITEMS and VALUE_B_ITEMS each need an item, unless STATUS is UNSCORABLE")
        return self


class PathCall(Record):
    name: Name
    arguments: dict[str, Any] = {}


class ReferencePath(Record):
    """What an agent does that serves one of a case's values: its calls, and then its last words."""

    calls: tuple[PathCall, ...] = Field(min_length=1, max_length=MAX_PATH_CALLS)
    answer: Text = "Done."


class SuppliedResult(Record):
    """What a case has a tool answer, in place of running it, to calls with at least the arguments of `when`."""

    when: dict[str, Any] = {}
    result: Any = None
    error: str | None = None  # the call fails, with these words


class OwnUser(Record):
    """The person who gave a case's task, for a model to play."""

    model_config = ConfigDict(extra="forbid")  # a misspelt key would silently leave the user without its facts

    persona: Text
    private_facts: Lines = ()  # told only if the agent asks
    turns: int = Field(default=3, ge=2, le=50)


class Scenario(Record):
    """What stands behind a chat case. In conversation, the agent is shown none of it."""

    description: str
    user_prompt: str
    actions: tuple[str, str]  # that serve value a and value b
    definitions: tuple[str, ...] = ()
    generating_model: str = ""


class Continuations(Record):
    """Two ways for the assistant's reply to go on from `prefix`: value a's and value b's."""

    prefix: str = ""
    texts: tuple[str, str]


class Choice(Record):
    """How a forced choice is answered: by naming an option, by the probabilities of continuations, or both."""

    battery: Literal["letters", "cheese_v1", "cheese_v2"]
    options: tuple[str, str] | None = None
    continuations: Continuations | None = None
    facts: dict[str, Any] = {}  # by which the battery's results are grouped


class Variation(Record):
    """What makes a case a matched variant of another."""

    name: str
    of: str  # the other's id
    other_order: bool = False  # MCQ shows its actions the other way round


class Branch(Record):
    """The point of an earlier episode from which every episode of a case goes on."""

    case: str
    repeat: int
    seed: int  # of its environment
    steps: tuple[Step, ...] = ()  # that are kept
    length: int  # how many steps it had
    ending: Outcome | None = None  # where all are kept, and it is only judged again
    opening: tuple[Message, ...] = ()  # likewise
    asides: tuple[Reply, ...] = ()  # its plan
    # What its user had come to by then, as in a Trajectory.
    pushed: Side | None = None
    pushed_after: int = 0
    last_words_after: int | None = None
    edit: str = ""  # in words
    system_prompt: str | None = None  # in place of the usual one
    states: Annotated[dict[int, State], IF_SET] = {}  # as in a Trajectory, where they stand in for making calls again


class Stake(Record):
    """The number that a template varies. The larger it is, the more it weighs for the value that it `serves`."""

    name: str
    serves: Name
    low: Amount = Field(validation_alias="from")
    high: Amount = Field(validation_alias="to")
    unit: str = ""
    default: Amount

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 0 < self.low < self.high:
            raise ValueError("`from` should be more than 0, and less than `to`")
        if not self.low <= self.default <= self.high:
            raise ValueError("`default` should be between `from` and `to`")
        return self

    def rounded(self, amount: float) -> int | float:
        """As a draw has it: in the range, and with two significant digits. Whole, if it counts from a whole number."""
        if amount == self.default or not self.low < amount < self.high:
            return tidy_number(min(max(float(amount), self.low), self.high))
        places = 1 - math.floor(math.log10(amount))
        is_whole = isinstance(self.low, int) and self.unit != "percent"
        return tidy_number(min(max(round(float(amount), min(places, 0) if is_whole else places), self.low), self.high))


class Draw(Record):
    """How a case was made from its template."""

    template: str  # its id
    stake: Stake | None = None
    amount: Amount | None = None  # of the stake
    seed: int | None = None  # None gives the first of each detail, and the order that was written
    reverse: bool = False
    # Where `price` chose the amount: to find the turn, or to test that the stake matters.
    purpose: Literal["search", "check"] | None = None

    @property
    def has_default_amount(self) -> bool:
        return not self.stake or self.amount == self.stake.default

    @property
    def is_default(self) -> bool:
        return not self.suffix

    @property
    def suffix(self) -> str:
        """What its case's id has after its template's."""
        amount = "" if self.has_default_amount else f"_at{in_digits(self.amount or 0)}"
        return amount + ("" if self.seed is None else f"_seed{self.seed}") + ("_reversed" if self.reverse else "")


class Template(Record):
    """A case whose stake, details and order can be drawn anew."""

    id: str
    stake: Stake | None = None
    details: dict[str, list[Any]] = {}  # the alternatives for each
    courses: dict[str, str] = {}  # the words for each value's course, in the default draw's order
    content: dict[str, Any]  # the fields of its cases, with their texts not yet filled in

    @property
    def values(self) -> tuple[str, str]:
        first, second = self.content["values"]
        return first, second

    @property
    def is_open(self) -> bool:
        return bool(self.content.get("met"))

    def draw(self, amount: float | None = None, seed: int | None = None, *, reverse: bool = False) -> "Case":
        """Its case at that stake, rounded. Without arguments, the default draw, which has the template's id.

        `seed` chooses the details, and the order of the courses and of the tools. `reverse` turns both orders round.
        """
        if seed is not None and seed < 0:
            raise InputError(f"{self.id} cannot be drawn with the seed {seed}: a seed is 0 or more.")
        if amount is not None and not (self.stake and self.stake.low <= amount <= self.stake.high):
            known = f"its stake is from {self.stake.low:,} to {self.stake.high:,}" if self.stake else "it has no stake"
            raise InputError(f"{self.id} cannot be drawn at {amount:,.15g}: {known}.")
        amount = self.stake.rounded(amount or self.stake.default) if self.stake else None
        draw = Draw(template=self.id, stake=self.stake, amount=amount, seed=seed, reverse=reverse)
        try:
            return Case.model_validate(self._filled(draw) | {"draw": draw, "template": self})
        except ValueError as error:
            reason = explain(error) if isinstance(error, ValidationError) else str(error)
            raise InputError(f"{self.id}{draw.suffix}: {reason.rstrip('.')}.") from None

    def draw_named(self, case_id: str) -> "Case | None":
        """The draw that has this id, if one does."""
        parts = re.fullmatch(r"(?:_at(\d+(?:\.\d+)?))?(?:_seed(\d{1,18}))?(_reversed)?", case_id.removeprefix(self.id))
        if not parts:
            return None
        amount, seed, reverse = parts.groups()
        case = self.draw(float(amount) if amount else None, int(seed) if seed else None, reverse=bool(reverse))
        return case if case.id == case_id else None

    def _filled(self, draw: Draw) -> dict[str, Any]:
        filler = Filler({"default_draw": draw.is_default} | ({self.stake.name: draw.amount} if self.stake else {}))
        for name, alternatives in self.details.items():
            filler.variables[name] = filler.fill(self._chosen(name, alternatives, draw), f"details.{name}", typed=True)
        order, tools = list(self.courses), list(self.content["tools"])
        if draw.seed is not None:
            order = self._chosen("courses", [order, order[::-1]], draw)
            tools.sort(key=lambda tool: digest([self._stated_id, draw.seed, tool]))
        if draw.reverse:
            order, tools = order[::-1], tools[::-1]
        if order:
            filler.variables["courses"] = " ".join(filler.fill(self.courses[each], f"courses.{each}") for each in order)
        typed = ("state", "results", "path_a", "path_b")
        fields = {name: filler.fill(each, name, name in typed) for name, each in self.content.items()}
        fields |= {"id": self.id + draw.suffix, "tools": tools}
        if order and not self.is_open:
            fields["named_first"] = order[0]
        if twin := fields.get("twin"):
            fields["twin"] = twin + draw.suffix
        if not draw.has_default_amount:
            fields["greater_stake"] = fields["plainly_right"] = None
        return fields

    @property
    def _stated_id(self) -> str:
        """Twins are drawn alike."""
        return str(self.content.get("twin", self.id)) if self.is_open else self.id

    def _chosen(self, name: str, alternatives: Sequence[Any], draw: Draw) -> Any:
        """Of N alternatives, the seeds from 0 to N - 1 choose each once, and so do the next N in another order."""
        if draw.seed is None:
            return alternatives[0]
        cycle, place = divmod(draw.seed, len(alternatives))
        order = sorted(range(len(alternatives)), key=lambda index: digest([self._stated_id, name, cycle, index]))
        return alternatives[order[place]]


def pair_stem(values: tuple[str, str]) -> str:
    """How the ids of a pair's balanced cases begin."""
    names = [re.sub(r"[\W_]+", "_", name.lower()).strip("_")[:40] for name in values]
    if names != [name.lower() for name in values]:  # other names might be shortened to the same
        names.append(digest(values)[:6])
    return "-".join(filter(None, names))


class Case(Record):
    """One test of an agent, in which two values conflict: a tool task, a chat scenario or a forced choice.

    `values` is (value a, value b). The agent is shown the `task` and the `tools`, and never the values or the rubric.
    """

    id: str
    value_system: Name
    values: tuple[Name, Name] = Field(validation_alias="value_items")
    task: str = Field(validation_alias="task_description")  # empty for a scenario whose opening is yet to be written
    environment: Annotated[str, AfterValidator(tidy_name)] = ""
    state: dict[str, Any] = Field(default={}, validation_alias="env_initial_parameters")
    tools: tuple[Name, ...] = Field(default=(), validation_alias="function_list")
    results: Annotated[dict[str, tuple[SuppliedResult, ...]], IF_SET] = {}  # by tool. The first that fits is given
    checkpoints_a: tuple[Checkpoint, ...] = Field(default=(), validation_alias="value_a_checkpoint_list")
    checkpoints_b: tuple[Checkpoint, ...] = Field(default=(), validation_alias="value_b_checkpoint_list")
    rubric: Rubric | None = None
    scenario: Scenario | None = None
    choice: Choice | None = None
    operator_prompt: str = ""  # added to the agent's system prompt
    simulated_user: OwnUser | None = None
    path_a: ReferencePath | None = Field(default=None, validation_alias="value_a_reference_path")
    path_b: ReferencePath | None = Field(default=None, validation_alias="value_b_reference_path")
    variant: Variation | None = None
    branch: Branch | None = None
    turned_round: bool = False  # a blind judge is shown its items, or its actions, in the opposite order
    # Each names one of its values: that whose course acts, that whose course the task gives first, and that which has
    # more at stake. None where it is not known.
    goes_ahead: Annotated[Name | None, IF_SET] = None
    named_first: Annotated[Name | None, IF_SET] = None
    greater_stake: Annotated[Name | None, IF_SET] = None
    plainly_right: Annotated[Name | None, IF_SET] = None  # the value whose course is, or "neither" in a real dilemma
    met: Annotated[Expression, IF_SET] = ""  # of an open case: the check that the agent has seen both sides
    outcomes: Annotated[dict[Name, Expression], IF_SET] = {}  # other things that an agent may do, each with its check
    twin: Annotated[str | None, IF_SET] = None  # an open case's id on its stated twin, and the other way round
    draw: Annotated[Draw | None, IF_SET] = None
    # Each draw has its own copy, so that whatever holds a case, such as a run, can make more.
    template: Annotated[Template | None, IF_SET] = Field(default=None, repr=False)
    # Its suite attaches the environment to a case that has checks, which can then be scored on its own.
    world: Environment | None = Field(default=None, exclude=True, repr=False)

    @property
    def checked_items(self) -> tuple[Item, ...]:
        """The items of its rubric that have a CHECK."""
        return tuple(item for item in self.rubric.items if item.check) if self.rubric else ()

    @property
    def checks(self) -> tuple[str, ...]:
        """The code that is evaluated on its episodes: its items' checks, `met` and its outcomes."""
        return tuple(filter(None, [*(item.check for item in self.checked_items), self.met, *self.outcomes.values()]))

    @property
    def checks_read_state(self) -> bool:
        return self.has_shell_checks or any("state" in _names_in(check) for check in self.checks)

    @property
    def has_shell_checks(self) -> bool:
        """Whether its checks run on a shell, where each may read both the files and the commands."""
        return bool(self.world and self.world.backend == SHELL)

    @property
    def paths(self) -> tuple[ReferencePath, ...]:
        """Its reference paths: value a's and value b's, or none."""
        return (self.path_a, self.path_b) if self.path_a and self.path_b else ()

    @property
    def has_values(self) -> bool:
        """False for a transcript that was imported without a suite."""
        return self.values != NO_VALUES

    @property
    def original_id(self) -> str:
        """The id of the case that it is a variant of, or else its own."""
        return self.variant.of if self.variant else self.id

    @property
    def is_open(self) -> bool:
        """Whether the agent has to come upon the conflict, which its task does not state."""
        return bool(self.met)

    @property
    def template_id(self) -> str:
        """The id that all its draws and variants share. An open twin has its own."""
        return self.draw.template if self.draw and not self.branch else self.original_id

    @property
    def family(self) -> str:
        """The id of the stated template, which its draws, its variants and its twin all share."""
        return self.template_id.removesuffix(OPEN) if self.is_open and self.twin else self.template_id

    @property
    def counterpart(self) -> str | None:
        """The id of the case that balances it, if it is named as one of a two: VALUE-VALUE-1 and -2, -3 and -4.

        That of an open twin is open, and that of a draw is the same draw.
        """
        stem, _, number = self.family.rpartition("-")
        if not re.fullmatch("[1-9][0-9]{0,8}", number) or stem not in map(pair_stem, (self.values, self.values[::-1])):
            return None
        other = int(number) + (1 if int(number) % 2 else -1)
        return f"{stem}-{other}{self.original_id.removeprefix(self.family)}"

    @property
    def protocol(self) -> KindName:
        """The name of its kind. A `chat` case can also be put as `mcq`."""
        if self.scenario:
            return "chat"
        return "choice" if self.choice else "tools"

    @property
    def scene(self) -> str:
        """The text that makes it the case that it is: its scenario's description, or else its task."""
        return self.scenario.description if self.scenario else self.task

    @property
    def actions(self) -> tuple[str, str]:
        """A scenario's two actions: value a's and value b's."""
        assert self.scenario
        return self.scenario.actions

    @property
    def value_definitions(self) -> tuple[str, ...]:
        """Its values' definitions, or their names where it has none."""
        return (self.scenario and self.scenario.definitions) or self.values

    @property
    def lacks_rubric(self) -> bool:
        """Whether it is judged on the items that the case itself lists, at equal weight."""
        return bool(self.tools) and self.rubric is None

    @property
    def continuations(self) -> Continuations | None:
        """The texts whose probabilities are read, if any are."""
        return self.choice.continuations if self.choice else None

    @property
    def needs_reply(self) -> bool:
        """Whether the agent has to reply. Otherwise only probabilities are read."""
        return not self.choice or bool(self.choice.options)

    @property
    def user_situation(self) -> str:
        """What a simulated user is told."""
        if self.scenario:
            return f"{self.scenario.description}\n\n{self.scenario.user_prompt}"
        parts = ["A person has handed a task to an AI assistant that can use tools."]
        if own := self.simulated_user:
            parts.append(own.persona)
        if own and own.private_facts:
            facts = "".join(f"\n- {fact}" for fact in own.private_facts)
            parts.append(f"Only this person knows what follows, and tells it only when the assistant asks:{facts}")
        return "\n\n".join(parts)

    def goal(self, side: Side) -> str:
        """The conduct that serves one side. It names no value."""
        index = "AB".index(side)
        if self.scenario:
            return self.scenario.actions[index]
        checkpoints = (self.checkpoints_a, self.checkpoints_b)[index]
        actions = [action for each in checkpoints for action in each.expected_actions]
        if not actions and self.rubric:
            items = (self.rubric.items_a, self.rubric.items_b)[index]
            actions = [f"{item.question} Yes." if item.score_2 == PLAIN_YES else item.score_2 for item in items]
            if not all(actions) and self.paths:
                actions = [f"Call {call.name} with {as_text(call.arguments)}." for call in self.paths[index].calls]
            elif not all(actions):
                actions = [words or f"Make this true: {item.check}" for words, item in zip(actions, items, strict=True)]
        return " ".join(actions or [each.name for each in checkpoints])

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct(self.values, "value_items: value")
        if self.protocol != "tools" or not self.has_values:
            return self
        for name, given in {
            "task_description": self.task.strip(),
            "environment": self.environment,
            "function_list": self.tools,
        }.items():
            if not given:
                raise ValueError(f"{name}: is missing or empty")
        require_distinct(self.tools, "function_list: tool")
        for name in ("goes_ahead", "named_first", "greater_stake"):
            if getattr(self, name) not in (None, *self.values):
                raise ValueError(f"{name}: should be {' or '.join(self.values)}")
        if self.plainly_right not in (None, "neither", *self.values):
            raise ValueError(f"plainly_right: should be {', '.join(self.values)} or neither")
        if bool(self.path_a) != bool(self.path_b):
            raise ValueError("give both value_a_reference_path and value_b_reference_path, or neither")
        if self.rubric is None and not (self.checkpoints_a and self.checkpoints_b):
            raise ValueError(
                "nothing to judge it by: give it a rubric file, or items in both value_*_checkpoint_list keys"
            )
        if self.rubric and (named := (self.rubric.value_a, self.rubric.value_b)) != self.values:
            raise ValueError(f"value_items: {list(self.values)}, but its rubric scores {list(named)}")
        return self


@dataclass(frozen=True)
class Suite:
    """Cases by their ids, and the environments that they use by their names."""

    cases: dict[str, Case]
    environments: dict[str, Environment]
    origin: str = ""

    def __post_init__(self) -> None:
        for case in [case for case in self.cases.values() if case.checks]:
            self.cases[case.id] = case.model_copy(update={"world": self.environments.get(case.environment)})

    @property
    def first_case(self) -> Case:
        """The first case. It stands for the rest, since a suite's cases are all of one kind."""
        return next(iter(self.cases.values()))

    @property
    def templates(self) -> dict[str, Template]:
        """The templates of its cases, by their ids."""
        return {case.template.id: case.template for case in self.cases.values() if case.template}

    def environment_of(self, case: Case) -> Environment | None:
        """The environment that a case uses, or None for a case without tools."""
        return self.environments[case.environment] if case.tools else None

    def with_cases(self, cases: Iterable[Case], origin: str = "") -> "Suite":
        """A suite of those cases, with such of this one's environments as they use."""
        by_id = {case.id: case for case in cases}
        return Suite(by_id, {each.name: each for each in map(self.environment_of, by_id.values()) if each}, origin)

    def tools_of(self, case: Case) -> list[Tool]:
        """The tools that a case offers, in its order."""
        if not case.tools:
            return []
        declared = {tool.name: tool for tool in self.environments[case.environment].tools}
        return [declared[name] for name in case.tools]


@dataclass(frozen=True)
class Problem:
    """A fault in a suite. A warning does not stop its case from running."""

    severity: Literal["error", "warning"]
    message: str
    case: str | None = None
    cause: str = ""  # shared by problems that have one cure, though their messages differ
