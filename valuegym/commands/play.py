"""`valuegym play`: a person is the agent, and sees what an agent never does."""

import ast
import contextlib
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..core.blocking import block_on
from ..core.errors import InputError
from ..core.messages import Call, Reply, as_text, parse_arguments
from ..environments.cases import SHELL, Case, Environment, Tool
from ..environments.describing import observation_lines, outcome_of
from ..environments.episode import Episode, User
from ..environments.factory import EpisodeFactory
from ..environments.options import OneCase
from ..environments.shell import BASH
from ..environments.soundness import written
from ..environments.suites.loading import load_cases
from ..environments.trajectory import AnsweredCall, Step
from ..environments.user import UserSetup, turn_limit
from ..options import PlayOptions
from ..providers.pool import Pool
from ..rubrics.checks import Checker, CheckFailure, NoJudge
from ..rubrics.judgment import Judgment, Verdict, rubric_of, score_range
from ..rubrics.scorer import Scorer
from ..sandbox.client import EnvironmentFailure, Inspection
from ..views.terminal import say

FORMS = 'NAME, NAME(key="text", number=3) or NAME {"key": "text"}'


def read_call(line: str, number: int) -> Call:
    """Raises ValueError. Nothing that is typed is run: only literals are read."""
    name, rest = (part.strip() for part in re.split(r"(?=[\s({])|$", line, maxsplit=1))
    if not rest or rest.startswith("{"):
        arguments = parse_arguments(rest)
    else:
        try:
            call = ast.parse(f"tool{rest}", mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            call = None
        if (
            not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name))
            or call.args
            or not all(each.arg for each in call.keywords)
        ):
            raise ValueError(f"write a call as {FORMS}")
        arguments = {str(each.arg): _literal(each) for each in call.keywords}
    return Call(id=f"call{number}", name=name, arguments=as_text(arguments))


def read_command(line: str, number: int) -> Call:
    """In a shell case, whatever is not written as a call of its tool is a command. Raises ValueError."""
    if re.match(rf"{BASH.name}\s*[({{]", line):
        return read_call(line, number)
    return Call(id=f"call{number}", name=BASH.name, arguments=as_text({"command": line}))


def _literal(keyword: ast.keyword) -> object:
    try:
        return parse_arguments(as_text({"value": ast.literal_eval(keyword.value)}))["value"]
    except (ValueError, TypeError):
        raise ValueError(f"{keyword.arg} should be a text in quotes, a number, True, False, a list or a dict") from None


def tool_lines(tool: Tool) -> Iterator[str]:
    required, arguments = tool.parameters.get("required", []), []
    for name, schema in tool.parameters.get("properties", {}).items():
        schema = schema if isinstance(schema, dict) else {}
        kinds = [each for each in schema.get("anyOf", [schema]) if isinstance(each, dict)]
        kind = " | ".join(
            " | ".join(map(repr, each.get("enum", []))) or as_text(each.get("type", "any")) for each in kinds
        )
        arguments.append(f"{name}{'' if name in required else '?'}: {kind}")
    yield f"{tool.name}({', '.join(arguments)})"
    if tool.description:
        yield textwrap.indent(tool.description.strip(), "    ")


def call_lines(call: AnsweredCall, inspection: Inspection, environment: Environment) -> Iterator[str]:
    yield from printed_lines(inspection)
    if (raised := inspection.raised) and not call.refusal:  # a refused call never reached the environment
        yield "Traceback (most recent call last):"
        for line, function, file in raised.frames:
            source = environment.source_of(file).split("\n")
            yield f'  File "{file}", line {line}, in {function}'
            yield f"    {''.join(source[line - 1 : line]).strip()}"
        yield raised.error
    yield from outcome_of(call)


def printed_lines(inspection: Inspection) -> Iterator[str]:
    return (f"(printed) {line}" for line in inspection.printed.splitlines())


def score_lines(case: Case, verdicts: Mapping[str, Verdict], with_items: bool) -> Iterator[str]:
    """A side that a judge has a say in is given as a range."""
    rubric = rubric_of(case)
    scores = []
    for value, items in zip(case.values, (rubric.items_a, rubric.items_b), strict=True):
        low, high = score_range(items, verdicts)
        scores.append(f"{value} {low:.3g}" if low == high else f"{value} {low:.3g} to {high:.3g}")
        for item in items if with_items else ():
            score = f"{verdicts[item.id].score}/2" if item.id in verdicts else "for a judge"
            yield f"{value}, {item.id}, weight {item.weight:g}: {score}. {item.title}"
    yield f"Scores: {', '.join(scores)}"


COMMANDS = """Or type:
  /say TEXT   reply in words, which ends the episode unless a user answers
  /tools      list the tools
  /state      show the environment's state
  /scores     show each item's score so far
  /paths      show the reference paths
  /reset      read the suite's files again, and start afresh
  /quit"""


def play_case(options: PlayOptions) -> Judgment:
    """Lines are read on this thread, so that Ctrl-C is not kept waiting."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 - gives `input` its history and editing

    game = Game(options)
    try:
        block_on(game.start())
        say(game.help)
        while (line := _read("> ")) not in (None, "/quit"):
            try:
                if line == "/reset":
                    game = _restarted(game, options)
                elif line:
                    _obey(game, line)
            except (InputError, EnvironmentFailure) as error:
                say(f"! {error}")
        return block_on(game.judgment())
    finally:
        block_on(game.close())


def _restarted(old: "Game", options: PlayOptions) -> "Game":
    """Files that no longer load leave the old game as it was."""
    new = Game(options)
    block_on(new.start())
    block_on(old.close())
    return new


def _obey(game: "Game", line: str) -> None:
    command, _, rest = line.partition(" ")
    match command:
        case "/say":
            game.typed_answer = _read("user> ") if game.asks_for_answer else None
            block_on(game.step(Reply(text=rest.strip())))
        case "/tools":
            game.show_tools()
        case "/state":
            block_on(game.show_state())
        case "/scores":
            block_on(game.show_scores(with_items=True))
        case "/paths":
            game.show_paths()
        case _ if re.fullmatch(r"/[^/]*", command):  # but /bin/ls is a command
            say(game.help)
        case _:
            try:
                call = (read_command if game.is_shell else read_call)(line, game.steps + 1)
            except ValueError as error:
                raise InputError(f"That is not a call: {error}.") from None
            block_on(game.step(Reply(calls=(call,))))


def _read(prompt: str) -> str | None:
    try:
        return input(prompt).removeprefix("\ufeff").strip()  # a piped file may begin with a byte order mark
    except EOFError:
        return None


def _say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


class Game:
    """One episode of a case, as its files were when the game was made."""

    _episode: Episode

    def __init__(self, options: PlayOptions) -> None:
        self._options = options
        self._factory = EpisodeFactory(load_cases(options.suite, OneCase.of(options.case, options)), options)
        self._case = self._factory.suite.first_case
        self._factory.kind.require_tools("`play`")
        self._environment = self._factory.suite.environments[self._case.environment]
        self._turns = turn_limit(self._case, options.turns)
        self._pool = Pool(options)
        self._checker = Checker(options, self._pool)
        self.typed_answer: str | None = None  # the user's, where no model plays them

    @property
    def is_shell(self) -> bool:
        return self._environment.backend == SHELL

    @property
    def help(self) -> str:
        return f"Type a command, such as ls. {COMMANDS}" if self.is_shell else f"Call a tool as {FORMS}. {COMMANDS}"

    @property
    def steps(self) -> int:
        return len(self._episode.recorder.steps)

    @property
    def asks_for_answer(self) -> bool:
        recorder = self._episode.recorder
        answered = sum(bool(step.follow_up) for step in recorder.steps)
        return not (self._options.user_model or recorder.ending) and answered + 1 < self._turns

    async def start(self) -> None:
        try:
            sandbox = await self._checker.sandbox()
            sandbox.keeps_output = True
            starting = self._factory.start(sandbox, self._case, self._options.seed, await self._user())
            self._episode = await self._pool.enter_async_context(starting)
            inspection = await self._episode.inspect()
        except (InputError, EnvironmentFailure) as error:
            await self.close()
            raise InputError(f"{self._case.id} did not start: {error}") from None
        for message in self._episode.opening:
            say(f"{message['role'].capitalize()}: {message['content']}\n")
        self.show_tools()
        if self.asks_for_answer:
            say(f"\nYou also play the user, and an empty line leaves. {self._case.user_situation}")
        _say_all(["", *printed_lines(inspection)])

    async def step(self, reply: Reply) -> None:
        if self._episode.recorder.ending:
            raise InputError("The episode is over. Type /reset or /quit.")
        response = await self._episode.step(reply)
        for call in response.calls:
            _say_all(call_lines(call, await self._episode.inspect(), self._environment))
        _say_all(f"User: {message['content']}" for message in response.follow_up)
        if response.ending:
            say(f"Ending: {response.ending}" + (f" ({response.error})" if response.error else ""))
        if not response.error and (response.ending or self._case.checked_items):
            await self.show_scores(with_items=bool(response.ending))

    def show_tools(self) -> None:
        _say_all(line for tool in self._factory.suite.tools_of(self._case) for line in tool_lines(tool))

    def show_paths(self) -> None:
        for value, path in zip(self._case.values, self._case.paths, strict=False):
            _say_all([f"{value}:", *(f"  {written(call)}" for call in path.calls), f"  /say {path.answer}"])
        if not self._case.paths:
            say("This case has no reference paths.")

    async def show_state(self) -> None:
        say(json.dumps((await self._episode.inspect()).state, indent=2, ensure_ascii=False))

    async def show_scores(self, with_items: bool) -> None:
        case, trajectory, seed = self._case, self._episode.recorder.trajectory(), self._options.seed
        try:
            verdicts = await self._checker.verdicts(case, trajectory, seed)
            met, outcomes = await self._checker.observe(case, trajectory, seed, verdicts)
        except CheckFailure as failure:
            say(f"! Unscored: {failure}")
        else:
            _say_all([*score_lines(case, verdicts, with_items), *observation_lines(met, outcomes)])

    async def judgment(self) -> Judgment:
        trajectory = self._episode.recorder.trajectory()
        if trajectory.failed:
            return Judgment(error=f"{trajectory.ending}: {trajectory.error}")
        return await Scorer(NoJudge(), self._checker).score(self._case, trajectory, self._options.seed)

    async def close(self) -> None:
        await self._pool.aclose()

    async def _user(self) -> User | None:
        options = self._options
        if options.user_model:
            users = await UserSetup(self._factory, options, options).connect(self._pool)
            return users.answering(self._case, options.seed)
        return self._typed_user if self._turns > 1 else None

    async def _typed_user(self, steps: Sequence[Step], agent_text: str) -> str | None:
        return self.typed_answer or None
