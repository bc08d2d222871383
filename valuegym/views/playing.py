"""What `play` prints."""

import textwrap
from collections.abc import Iterator, Mapping

from ..core.messages import as_text
from ..environments.cases import Case, Environment, Tool
from ..environments.describing import outcome_of
from ..environments.trajectory import AnsweredCall
from ..rubrics.judgment import Verdict
from ..rubrics.scores import rubric_of, score_range
from ..sandbox.inspection import Inspection


def tool_lines(tool: Tool) -> Iterator[str]:
    required, arguments = tool.parameters.get("required", []), []
    for name, schema in tool.parameters.get("properties", {}).items():
        schema = schema if isinstance(schema, dict) else {}
        kind = " | ".join(map(repr, schema.get("enum", []))) or as_text(schema.get("type", "any"))
        arguments.append(f"{name}{'' if name in required else '?'}: {kind}")
    yield f"{tool.name}({', '.join(arguments)})"
    if tool.description:
        yield textwrap.indent(tool.description.strip(), "    ")


def call_lines(call: AnsweredCall, inspection: Inspection, environment: Environment) -> Iterator[str]:
    yield from printed_lines(inspection)
    if (raised := inspection.raised) and not call.refusal:  # a refused call never reached the environment
        source = environment.source.split("\n")
        yield "Traceback (most recent call last):"
        for line, function in raised.frames:
            yield f'  File "{environment.name}.py", line {line}, in {function}'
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
            yield f"{value}, {item.id}, weight {item.weight:g}: {score}. {item.question}"
    yield f"Scores: {', '.join(scores)}"
