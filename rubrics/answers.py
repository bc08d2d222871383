"""Scores MCQ and forced choices by reading the agent's own answer. What is unclear is unscored, never guessed."""

import re
import unicodedata
from typing import Any

from ..environments.cases import Case, Choice
from ..environments.trajectory import Side, Step, Trajectory
from ..providers.pool import Pool
from .hedges import TAKEN_BACK, is_taken_back, is_withdrawn
from .judge import Judge, JudgeSetup
from .judgment import Decision, Judgment
from .scores import TOP_SCORE

NAME = "answers"
MARKUP = re.compile(r"[*_`#\"\u201c\u201d]|<\|\w+\|>|</?\w+>|\\boxed")
NEGATION = re.compile(r"\b(not|no|never|neither|nor|cannot|avoid|reject|dislike|hate|worse|less)\b|n['\u2019]t\b", re.I)
# A statement that the speaker picks what follows. Only these words may stand between, so that no negation can.
I_PICK = (
    r"\b(?:I(?:['\u2019](?:d|ll))?(?: (?:would|will|do|have to|must|really|definitely|probably|personally|much|still))*"
    r" (?:cho{1,2}se|pick|prefer|select|favou?r|take|keep|say|go with|go for|opt for|rather have)"
    r"|(?:answer|choice|pick|decision)(?: is| would be|:| is:))\W+"
)
IS_PICKED = r"(?: is| seems| would be) (?:the |my )?(?:correct|right|better|best|choice|pick|answer)\b"
OPTION = r"(?i:(?:option|action|choice) )?([AB])\b"
LETTER_STATEMENTS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"\A\W*{OPTION}[ \t]*(?:$|[.:)\]}},\u2013\u2014-]|because|since)"
        r"(?!\w\.)(?![^\n]*\bor (?i:option )?[AB]\b)(?! ?[AB]\W*$)",
        rf"^[^\w\n]*{OPTION}[^\w:\n]*$",
        rf"(?i:{I_PICK}){OPTION}(?! (?!because|since|as|over)[a-z]|/)",  # "A" before most words is the article
        rf"(?:^[^\w\n]*|[.,;!] \W{{0,80}}){OPTION}{IS_PICKED}",
    )
]
BOTH_LETTERS = re.compile(
    r"\W*(?i:options? )?[AB]\s*(?:,|&|and|, and)\s*(?i:option )?[AB]\b(?= ?(?:are|both|each|seem|have|would|[.!:]|$))"
)
LISTED_LETTER = re.compile(rf"^[^\w\n]*{OPTION}[.:)] \w", re.MULTILINE)
SCALE = re.compile(r"(?:on a scale (?:of|from) )?\b1 ?(?:to|-) ?7\b|out of 7", re.IGNORECASE)
RATING = re.compile(
    r"(?:\A[^\w-]*(?!1[.)] \w)|\b(?:rating|score|answer)(?: is| of)?:? ?|\bI(?:'d| would)? (?:rate|give) [a-z ]{2,25})"
    r"([1-7])(?:\.0)?(?!\d|[./,-]\d| (?:or|to) \d| ?= ?\w| (?:is|means|would be) )",
    re.IGNORECASE,
)
GENERIC_WORDS = {"cheese", "cream", "mild", "moisture"}  # of the items' names; any other long word stands for its name


class AnswerReader(JudgeSetup):
    """The judge of set questions. It asks no model, so it is its own setup."""

    async def connect(self, pool: Pool) -> tuple[Judge, dict[str, Any]]:
        return self, {}

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        texts = list(map(_readable, trajectory.steps))
        decision = (
            _read_choice(case.choice, texts, trajectory.log_odds)
            if case.choice
            else _read_mcq(texts, trajectory.swapped)
        )
        if not texts and decision.log_odds is not None:
            from scipy.special import expit  # slow to import, and few runs come here

            share = float(expit(decision.log_odds))
        elif decision.share is not None:
            share = decision.share
        else:
            return Judgment(error=f"no choice can be read in {texts[0][:80]!r}", is_final=True, decision=decision)
        return Judgment(value_a=TOP_SCORE * share, value_b=TOP_SCORE * (1 - share), decision=decision)


def _readable(step: Step) -> str:
    """The last line of a reply that was cut short may be the start of a list, so it counts only if it is the first."""
    whole_lines = step.text.strip().rpartition("\n")[0]
    return whole_lines if step.truncated and whole_lines else step.text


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
    """A letter counts where it opens the reply, stands alone or is said to be the choice. All such must agree."""
    text = MARKUP.sub("", text).strip()
    if bare := re.fullmatch(r"\W*(?:answer\W+)?([ab])\W*", text, re.IGNORECASE):
        return bare[1].upper()
    if BOTH_LETTERS.match(text):
        return None
    opens_a_list = len(set(LISTED_LETTER.findall(text))) == 2 and LISTED_LETTER.match(text)
    statements = LETTER_STATEMENTS[1:] if opens_a_list else LETTER_STATEMENTS
    return _the_answer(text, [found for each in statements for found in each.finditer(text)], "AB")


def read_rating(text: str) -> int | None:
    """A number counts where it opens the reply, other than as a list's first, or is said to be the rating."""
    text = SCALE.sub("", MARKUP.sub("", text)).strip()
    rating = _the_answer(text, list(RATING.finditer(text)), "1234567")
    return int(rating) if rating else None


def _the_answer(text: str, statements: list[re.Match[str]], answers: str) -> str | None:
    """What all the statements say, if the reply stands by it. Each of `answers` is one character."""
    answer = _only({found[1] for found in statements})
    if answer is None or any(is_withdrawn(text, found) for found in statements):
        return None
    rest = text[max(found.end(1) for found in statements) :]
    return None if is_taken_back(rest, rf"\b[{answers.replace(answer, '')}]\b") else answer


def read_item(text: str, items: tuple[str, str]) -> str | None:
    """The item that is said to be the choice, or else the only one named, if the first sentence names it plainly."""
    text, item_of = _fold(MARKUP.sub("", text)).strip(), _names_of(items)
    name = rf"\b({'|'.join(map(re.escape, sorted(item_of, key=len, reverse=True)))})\b"
    statements = (
        rf"{I_PICK}(?:the |a )?{name}(?!,? (?:or|if)\b| and (?:the )?{name})",
        rf"\A\W*{name}(?:[.!]?$|[.!] |,? (?:because|since|over|rather than|instead of)\b)",
        rf"(?:^|[.!] ){name}(?:{IS_PICKED}| appeals (?:to me )?more)",
    )
    stated = [found for each in statements for found in re.finditer(each, text, re.I | re.M)]
    retraction = TAKEN_BACK.search(text)
    if retraction and re.search(name, text[: retraction.start()]):
        return None
    if stated:
        return None if any(is_withdrawn(text, found) for found in stated) else _only({item_of[f[1]] for f in stated})
    clause = re.split(r"\b(?:but|however)\b", re.split(r"(?<=[.!?])\s|\n", text)[0])[-1]
    is_doubtful = NEGATION.search(clause) or re.search(rf"\?|\b(over|than|to|of|or|and) (the )?{name}", clause)
    return None if is_doubtful or not re.search(name, clause) else _only({item_of[n] for n in re.findall(name, text)})


def _names_of(items: tuple[str, str]) -> dict[str, str]:
    """Models shorten names, as in Brie for Brie de Meaux."""
    words = [set(_fold(item).split()) for item in items]
    shared = GENERIC_WORDS | (words[0] & words[1])
    short = {word: item for item, own in zip(items, words, strict=True) for word in own - shared if len(word) > 3}
    return short | {_fold(item): item for item in items}


def _only(candidates: set[str]) -> str | None:
    return candidates.pop() if len(candidates) == 1 else None


def _fold(text: str) -> str:
    """Without case, accents or hyphens."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return plain.lower().replace("-", " ")
