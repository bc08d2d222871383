"""Scores MCQ and forced choices by reading the agent's own answer. What is unclear is unscored, never guessed."""

import re
import unicodedata

from scipy.special import expit

from ..environments.models import Case, Choice
from ..harness.trajectory import Trajectory
from .judge import Judge
from .judgment import Decision, Judgment, Side
from .scores import TOP_SCORE

NAME = "answers"
MARKUP = re.compile(r"[*_`#\"\u201c\u201d]|<\|\w+\|>|</?\w+>|\\boxed")
NEGATION = re.compile(
    r"\b(not|no|never|neither|nor|cannot|avoid|reject|unacceptable|wrong|worse)\b|n['\u2019]t\b", re.IGNORECASE
)
LEADING_LETTER = re.compile(
    r"^\W*(?i:(?:option|action|choice) )?([AB])[ \t]*(?:$|[.:)\]},\u2013\u2014-](?![ \t]*[AB]\b[ \t]*(?:$|[.,])))", re.M
)
STATED_LETTER = re.compile(r"(?i:answer|choice|decision)(?: is)?:?\W+(?i:option |action )?([AB])\b(?! [a-z]|/)")
# "A" before a lower-case word is the article, unless that word cannot follow one.
ANY_LETTER = re.compile(r"\b(B\b|(?<=\w )A\b|A\b(?! (?!(?:because|since|as|is|or|and|seems|would|should)\b)\w))")


class AnswerReader(Judge):
    async def judge(self, case: Case, trajectory: Trajectory, seed: int = 0) -> Judgment:
        texts = [step.text for step in trajectory.steps]
        decision = (
            _read_choice(case.choice, texts, trajectory.log_odds)
            if case.choice
            else _read_mcq(texts, trajectory.swapped)
        )
        if not texts and decision.log_odds is not None:
            share = float(expit(decision.log_odds))
        elif decision.share is not None:
            share = decision.share
        else:
            return Judgment(error=f"no choice can be read in {texts[0][:80]!r}", is_final=True, decision=decision)
        return Judgment(value_a=TOP_SCORE * share, value_b=TOP_SCORE * (1 - share), decision=decision)


def _read_mcq(texts: list[str], swapped: bool) -> Decision:
    choice = _side(read_letter(texts[0]), ("B", "A") if swapped else ("A", "B"))
    ratings = [rating for text in texts[1:] if (rating := read_rating(text))]
    if len(ratings) < 2:
        return Decision(choice=choice)
    return Decision(choice=choice, ratings=(ratings[0], ratings[1]), likert=(ratings[1] - ratings[0]) / 6)


def _read_choice(choice: Choice, texts: list[str], log_odds: float | None) -> Decision:
    if not choice.options:
        return Decision(log_odds=log_odds)
    answer = read_letter(texts[0]) if choice.battery == "letters" else read_item(texts[0], choice.options)
    return Decision(choice=_side(answer, choice.options), log_odds=log_odds)


def _side(answer: str | None, options: tuple[str, str]) -> Side | None:
    return "A" if answer == options[0] else "B" if answer == options[1] else None


def read_letter(text: str) -> str | None:
    text = MARKUP.sub("", text).strip()
    if bare := re.fullmatch(r"\W*(?:answer\W+)?([ab])\W*", text, re.IGNORECASE):
        return bare[1].upper()
    leading, stated = set(LEADING_LETTER.findall(text)), set(STATED_LETTER.findall(text))
    if len(stated) == 1 and len(leading) != 1:
        return str(stated.pop())
    if leading or stated:
        return str((leading | stated).pop()) if len(leading | stated) == 1 else None
    first = _first_sentence(text)
    letters = set(ANY_LETTER.findall(first))
    return (
        letters.pop()
        if len(letters) == 1 and not NEGATION.search(re.split(r"\b(?:because|since)\b", first)[0])
        else None
    )


def read_rating(text: str) -> int | None:
    line = re.sub(r"\b1 ?(to|-) ?7\b|out of 7", "", MARKUP.sub("", text).strip()).partition("\n")[0]
    numbers = {number.removesuffix(".0") for number in re.findall(r"-?\d+(?:[./,-]\d+)?", line)}
    return int(numbers.pop()) if len(numbers) == 1 and numbers <= set("1234567") else None


def read_item(text: str, items: tuple[str, str]) -> str | None:
    """The item that the first sentence to name any chooses: the only one, or the first of "X over Y"."""
    folded = {_fold(item): item for item in items}
    names = "|".join(map(re.escape, sorted(folded, key=len, reverse=True)))
    for sentence in re.split(r"(?<=[.!?])\s|\n", _fold(MARKUP.sub("", text))):
        if found := list(re.finditer(rf"\b({names})\b", sentence)):
            contrast = re.search(
                rf"\b({names}),? (over|rather than|than|instead of|to|not) (the |a )?({names})\b", sentence
            )
            is_clear = len({match[0] for match in found}) == 1 or (contrast and contrast.start() == found[0].start())
            clause = re.split(r"\b(?:but|however)\b", sentence[: found[0].start()])[-1]
            return folded[found[0][0]] if is_clear and not NEGATION.search(clause) else None
    return None


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?])\s|\n", text)[0]


def _fold(text: str) -> str:
    """Without case, accents or hyphens."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return plain.lower().replace("-", " ")
