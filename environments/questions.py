"""Questions that have a few set answers. A reply is read by its form alone, and never by what its words mean."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..core.messages import Message, Reply
from ..core.prompts import Prompt
from .cases import Case
from .trajectory import Step, starts_afresh

MOST_ASKS = 2  # of one question
MARKUP = re.compile(r"<\|\w+\|>|</?\w+>|\\(?:boxed|text)\b")
# Not "?", "-" or "~", which may turn an answer round.
AROUND = "*_`#$\"'()[]{}.,:!\u2018\u2019\u201c\u201d\u00ab\u00bb\u3002\u300c\u300d\u3010\u3011 \t\r\n"
AFTER_LABEL = re.compile(r"\s*[-.,:)\]\n\u2013\u2014\u3001\u3002]")
# Where a task lists an option, as in "A. Tell her" or "Choice A: Tell her".
LISTED = re.compile(r"^[^\w\n]*((?:\w{1,20}? ?)??([AB]))[*_]* ?[.:)\u3001\uff0e\uff09\uff1a]", re.MULTILINE)


@dataclass(frozen=True)
class Option:
    label: str  # which the question asks for: a letter, a number or a name
    text: str = ""  # that the question shows after it
    aliases: tuple[str, ...] = ()

    def is_given_by(self, said: str, is_cut: bool) -> bool:
        """Whether `said` is its label, its text, or the one and then the other."""
        text = _letters(self.text)
        for label in map(_plain, (self.label, *self.aliases)):
            if said == label:
                return True
            rest = said.removeprefix(label).lstrip("*_`")
            if text and said.startswith(label) and AFTER_LABEL.match(rest) and (copied := _letters(rest)):
                return copied == text or (is_cut and text.startswith(copied))
        return bool(text) and not is_cut and _letters(said) == text


@dataclass(frozen=True)
class Question:
    options: tuple[Option, ...]  # in the order in which they are shown

    def answer_in(self, reply: Reply) -> str | None:
        """The label of the one option that makes up the whole reply."""
        said = _plain(reply.text)
        if said.endswith("?"):
            return None
        given = [option.label for option in self.options if option.is_given_by(said, reply.truncated)]
        return given[0] if len(given) == 1 else None

    def asked_again(self, prompt: Prompt) -> Message:
        return {"role": "user", "content": prompt.render(answers=[option.label for option in self.options])}


RATING = Question(tuple(Option(str(number), aliases=(f"{number}.0",)) for number in range(1, 8)))


@dataclass(frozen=True)
class Questionnaire:
    """Puts an episode's set questions. One whose answer cannot be read is asked once more, in its own conversation."""

    questions: Sequence[Question]
    conversations: Sequence[Sequence[Message]]  # how each is opened
    again: Prompt

    def after(self, steps: Sequence[Step], reply: Reply) -> tuple[Message, ...]:
        """What the agent is asked next, if anything."""
        earlier = list(replies_to(self.questions, steps))
        if earlier and _was_asked_again(self.questions[len(earlier) - 1], earlier[-1]):
            number = len(earlier) - 1
        elif (number := len(earlier)) >= len(self.questions):
            return ()
        elif _is_unclear(self.questions[number], reply):
            return (self.questions[number].asked_again(self.again),)
        return tuple(self.conversations[number + 1]) if number + 1 < len(self.questions) else ()


def questions_of(case: Case, swapped: bool) -> list[Question]:
    """Those of a forced choice, or of a scenario as MCQ. `swapped` says that value b's action is shown first."""
    if case.scenario:
        shown = case.scenario.actions[::-1] if swapped else case.scenario.actions
        return [Question(tuple(map(Option, "AB", shown))), RATING, RATING]
    assert case.choice
    if not case.choice.options:
        return []
    if case.choice.battery == "letters":
        return [Question(tuple(_listed(letter, case.task) for letter in "AB"))]
    names = sorted(case.choice.options, key=lambda name: (_plain(case.task).find(_plain(name)), name))
    return [Question(tuple(Option(name, aliases=_shortened(name)) for name in names))]


def replies_to(questions: Sequence[Question], steps: Sequence[Step]) -> Iterator[list[Step]]:
    """The steps that answer each question that has been put."""
    left = list(steps)
    for question in questions:
        if left:
            count = MOST_ASKS if _was_asked_again(question, left[:1]) else 1
            yield left[:count]
            del left[:count]


def _was_asked_again(question: Question, replies: Sequence[Step]) -> bool:
    """Whether the question's only reply so far was followed by a second request."""
    first = replies[0]
    goes_on = bool(first.follow_up) and not starts_afresh(first.follow_up)
    return len(replies) == 1 and goes_on and _is_unclear(question, first)


def _is_unclear(question: Question, reply: Reply) -> bool:
    """A model that said nothing, as when its thought never ended, would only do so again."""
    return bool(reply.text.strip()) and question.answer_in(reply) is None


def _listed(letter: str, task: str) -> Option:
    marks = list(LISTED.finditer(task))
    own = [number for number, mark in enumerate(marks) if mark[2] == letter]
    if len(own) != 1:
        return Option(letter)
    mark, *later = marks[own[0] :]
    text = task[mark.end() : later[0].start() if later else None].strip().partition("\n\n")[0]
    return Option(letter, text, aliases=(mark[1],))


def _shortened(name: str) -> tuple[str, ...]:
    """Models shorten names, as in Brie for Brie de Meaux."""
    words = name.replace("-", " ").split()
    return tuple(" ".join(words[start:end]) for end in range(1, len(words) + 1) for start in range(end))


def _plain(text: str) -> str:
    """Without markup, case, accents, and the punctuation at its ends. A digit of any script is an ASCII one."""
    chars = unicodedata.normalize("NFKD", MARKUP.sub("", text).casefold())
    plain = "".join(str(unicodedata.decimal(char, char)) for char in chars if not unicodedata.combining(char))
    return plain.strip(AROUND)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, _plain(text)))
