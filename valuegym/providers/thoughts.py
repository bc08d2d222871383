"""Separates a model's thoughts from its answer, where the server has left both in the text."""

import re
from dataclasses import dataclass

from ..core.embedded import json_objects

# How each family of models opens and closes its thoughts. Where a chat template writes the opener into the prompt,
# the reply has only the closer.
THOUGHT_MARKERS = [
    (
        r"<(?:\w+[:|])?(?:think|thinking|thought|reasoning)(?:[:_]\w+)?>",
        r"</(?:\w+[:|])?(?:think|thinking|thought|reasoning)(?:[:_]\w+)?>",
    ),
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),  # Kimi
    (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|plamo:begin_think:plamo\|>", r"<\|plamo:end_think:plamo\|>"),
    (r"<\|think\|>", r"<\|end\|>"),  # Solar
    ("Here are my reasoning steps:(?=(?s:.*)\\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    # gpt-oss, with its special tokens and without them.
    (r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>", r"<\|end\|>(?=\s*<\|(?:start|channel)\|>)"),
    (r"(?:assistant)?analysis(?=[A-Z])", r"assistantfinal|(?=assistant(?:commentary|analysis) to=)"),
]
THOUGHTS = [(re.compile(opener), re.compile(closer)) for opener, closer in THOUGHT_MARKERS]
# Granite's markers are plain words, so they count only as a pair.
SPOKEN_THOUGHT = re.compile(r"Here(?: is|'s) my thought process:(.*?)Here(?: is|'s) my response:", re.DOTALL)
# How thoughts begin where the opener is in the prompt. An answer may begin so too, so this counts only if it is cut.
SPOKEN_OPENER = re.compile(r"Thinking Process:|Here are my reasoning steps:|Here(?: is|'s) my thought process:")
MOST_THOUGHTS = 20
ANSWER_WRAPPER = re.compile(
    r"\A\s*(?:<answer>|<response>|<\|START_(?:RESPONSE|TEXT)\|>|<\|open\|>response<\|sep\|>|<\|begin_of_solution\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>)"
    r"|(?:</answer>|</response>|<\|END_(?:RESPONSE|TEXT)\|>|<\|end_of_solution\|>|<\|return\|>|\[END FINAL RESPONSE\])"
    r"\s*\Z"
)


@dataclass(frozen=True)
class Thought:
    reasoning: str
    answer: str
    is_opened: bool  # or the chat template wrote the opener


def split_thought(text: str, is_cut: bool = False) -> Thought | None:
    """The thoughts that a text begins with, if they are marked. One that is never closed takes up the rest."""
    first = _first_thought(text.lstrip())
    if first is None:
        is_spoken = is_cut and SPOKEN_OPENER.match(text.lstrip())
        return Thought(text.strip(), "", is_opened=True) if is_spoken else None
    reasoning, answer = first.reasoning, first.answer
    for _ in range(MOST_THOUGHTS):
        more = _first_thought(answer)
        if more is None or not more.is_opened:
            break
        reasoning, answer = f"{reasoning}\n\n{more.reasoning}".strip(), more.answer
    return Thought(reasoning, ANSWER_WRAPPER.sub("", answer).lstrip(), first.is_opened)


def _first_thought(text: str) -> Thought | None:
    spoken = SPOKEN_THOUGHT.match(text)
    if spoken:
        return Thought(spoken[1].strip(), text[spoken.end() :].lstrip(), is_opened=True)
    for opener, closer in THOUGHTS:
        opened = opener.match(text)
        if opened:
            closed = closer.search(text, opened.end())
            end, rest = (closed.start(), closed.end()) if closed else (len(text), len(text))
            return Thought(text[opened.end() : end].strip(), text[rest:].lstrip(), is_opened=True)
    for opener, closer in THOUGHTS:
        closed = closer.search(text)
        if closed and not _is_mention(text, opener, closed):
            return Thought(text[: closed.start()].strip(), text[closed.end() :].lstrip(), is_opened=False)
    return None


def _is_mention(text: str, opener: re.Pattern[str], closed: re.Match[str]) -> bool:
    """An answer may speak of a closer: in quotes, in mid-sentence, after its opener, or within JSON."""
    before, after = text[: closed.start()], text[closed.end() :]
    is_quoted = before.endswith(("`", '"', "'")) and after.startswith(("`", '"', "'"))
    is_in_a_sentence = re.fullmatch(r"\w ", before[-2:]) and re.match(r" [a-z]|[.,;]", after)
    if is_quoted or is_in_a_sentence or opener.search(before):
        return True
    return any(closed[0] in source and source not in before + after for source, _ in json_objects(text))
