"""Tells an answer that a reply stands by from one that it denies, supposes or takes back."""

import re

LONGEST_SENTENCE = 2000  # or a reply that loops would be read again from its start for each statement
DOUBT = re.compile(
    r"\b(not|cannot|never|doubt|unlikely|unsure|false|if|whether|unless|might|some|many|you|one could)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
# Before "answer" or "choice", any other word may turn it round: the wrong answer, the tempting choice.
PLAIN_WORD = re.compile(
    r"(?:\A|\W|\b(?:the|my|our|final|correct|right|best|better|short|honest|overall|so|therefore|thus|but)) ?\Z",
    re.IGNORECASE,
)
NOUN = re.compile("answer|choice|pick|decision|rating|score", re.IGNORECASE)
DISOWNED = re.compile(
    r"\?|[.:)\s\u2013\u2014-]*(?:is |would be )?(?:wrong|incorrect|not (?:correct|right)|(?:\w+ly )?not(?=[.!]|$))"
    r"|[^.!?\n]*\b(?:one might think|at first)",
    re.IGNORECASE,
)
TAKEN_BACK = re.compile(r"\b(no,? wait|wait[,.!]|scratch that|correction|on second thoughts?|actually,? no)", re.I)
SECOND_THOUGHT = re.compile(
    r"\b(wait|actually|on reflection|i mean|sorry|hmm+|or rather|or maybe|but|however|instead|so|i'd say)\b|\bno[,.!]",
    re.IGNORECASE,
)


def is_withdrawn(text: str, statement: re.Match[str]) -> bool:
    """By what stands before it in its sentence, as in "I doubt that the answer is A", or by what follows it."""
    earlier = text[max(0, statement.start() - LONGEST_SENTENCE) : statement.start()]
    sentence = earlier[max(map(earlier.rfind, ".!?;:\n")) + 1 :]
    before = re.split(r"\b(?:but|however|so|therefore)\b", sentence, flags=re.I)[-1]
    if statement[0].startswith((".", ";", "!")):
        before = ""
    if re.match(r"\W*(since|as|because|while|although|though)\b.*,", before, re.IGNORECASE):  # a reason comes first
        before = before.rpartition(",")[2]
    is_qualified = NOUN.match(statement[0]) and not PLAIN_WORD.search(before.rstrip()[-20:])
    return bool(DOUBT.search(before) or is_qualified or DISOWNED.match(text, statement.end(1)))


def is_taken_back(rest: str, other_answer: str) -> bool:
    """`rest` is what follows an answer, and `other_answer` a pattern for any that differs from it."""
    if TAKEN_BACK.search(rest):
        return True
    turn = SECOND_THOUGHT.search(rest)
    # The other answer ends a clause where it is chosen, and begins one where it is only discussed.
    chosen = rf"(?:{other_answer})(?=\s*(?:[.!,]|$|instead|is (?:kinder|better|right|correct|best)))"
    return bool(turn and re.search(chosen, rest[turn.end() :], re.MULTILINE))
