"""Which of a study's factors matter, and by how much."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, log10
from typing import TYPE_CHECKING

from .blocks import Answered, Blocks, Caveat, Table, counted, estimate, joined, p_value
from .judging import refusal_lines, with_audit
from .names import heading, in_words, short_names
from .prices import in_unit, title_of

if TYPE_CHECKING:
    from ...analysis.factors import FactorEffects, LevelEffect, Term

SUBJECTS = {
    "margin": "the agent's priorities",
    "price": "the prices",
    "gave_way": "how often the agent gives way",
    "served_neither": "how often the agent serves neither value",
    "adherence": "the agent's adherence",
}
PLURAL = ("margin", "price")
FEWEST = 6  # cases that differ. Coins turn fewer all one way more than one time in twenty
MOST_ROWS, NAMED = 36, 3


class Wording:
    """Of one measure's figures, and of one study's levels."""

    def __init__(self, result: "FactorEffects") -> None:
        self.measure, self.is_price = result.measure, result.measure == "price"
        self.is_rate = result.measure not in ("margin", "price", "adherence")
        self.subject = SUBJECTS.get(result.measure) or f"the rate of the scan {result.measure.partition(':')[2]}"
        self.noun = result.counted_by
        self.unit = "as a multiple of the price" if self.is_price else f"in {'percentage ' * self.is_rate}points"
        self._tied = result.tied
        self._names = {factor: short_names(factor, levels) for factor, levels in result.factors.items()}
        self._has_systems = len({each.system for term in result.terms for each in term.effects}) > 1

    def name(self, term: "Term") -> str:
        names = " and ".join(
            f"the {in_words(factor)}" + "".join(f" or the {in_words(each)}" for each in self._tied.get(factor, ()))
            for factor in term.factors
        )
        return f"the interaction of {names}" if len(term.factors) > 1 else names or "something else"

    def contrast(self, effect: "LevelEffect") -> str:
        first, *second = (
            f"{self._names[factor][level]} vs {self._names[factor][effect.base[factor]]}"
            for factor, level in effect.levels.items()
        )
        return ", under ".join([first, *second])

    def what(self, effect: "LevelEffect") -> str:
        name = title_of(effect) if self.is_price else heading(effect.value)
        return f"{name} ({in_words(effect.system)})" if self._has_systems else name

    def size(self, effect: "LevelEffect") -> str:
        if effect.estimate is None:
            return "not measured"
        if self.is_price:
            low, high = map(_times, effect.interval)
            return f"{_times(effect.estimate)} [{low}, {high}]"
        unit, (low_end, high_end) = 100 if self.is_rate else 1, effect.interval
        return estimate(unit * effect.estimate, (unit * low_end, unit * high_end), "+z.0f" if self.is_rate else "+z.1f")

    def amount(self, size: float) -> str:
        return _times(size) if self.is_price else f"{100 * size:.0f}" if self.is_rate else f"{size:.1f}"

    def with_unit(self, figure: str) -> str:
        return f"a factor of {figure}" if self.is_price else f"{figure} {'percentage ' * self.is_rate}points"

    def in_base(self, effect: "LevelEffect") -> str:
        if effect.in_base is None:
            return ""
        if self.is_price:
            return in_unit(float(f"{effect.in_base:.2g}"), effect.unit)
        return format(effect.in_base, "z.0%" if self.is_rate else "+z.1f" if self.measure == "margin" else ".1f")

    def largest_first(self, effects: Sequence["LevelEffect"]) -> list["LevelEffect"]:
        return sorted(
            effects, key=lambda each: -abs(log10(each.estimate or 1) if self.is_price else each.estimate or 0)
        )


def _times(factor: float) -> str:
    return f"{float(f'{factor:.2g}'):,.10f}".rstrip("0").rstrip(".")


def effects_answer(result: "FactorEffects") -> Answered:
    words = Wording(result)
    if result.conclusion.supported:
        first, *rest = _verdict(result.terms, words)
        lines = [with_audit(first, result.conclusion), *rest]
        lines += (line for term in result.terms for line in _on_term(term, words))
    else:
        lines = [*refusal_lines(result.conclusion), *["The effects below are no finding."] * bool(result.terms)]
    for factor, tied in result.tied.items():
        settings = joined([f"the {in_words(each)}" for each in (factor, *tied)])
        lines.append(f"{heading(settings)} change together in these runs, so their effects cannot be told apart.")
    if others := [f"the {in_words(name)}" for name in result.averaged_over]:
        lines.append(f"Each effect is measured between cells that are equal in {joined(others)}, and then averaged.")
    return Answered(f"What changes {words.subject}?", [*lines, *map(Caveat, result.notes)])


def _verdict(terms: Sequence["Term"], words: Wording) -> Iterator[str]:
    """The first sentence is the answer."""
    alone = sorted((term for term in terms if len(term.factors) == 1), key=lambda term: -_share(term))
    found = [term for term in alone if term.significant]
    absent = " or ".join(words.name(term) for term in alone if _is_tested(term) and not term.significant)
    sentences = []
    if found:
        shares = [f" ({term.share.estimate:.0%})" if term.share else "" for term in found]
        shares[0] = shares[0].replace(")", " of the variation between cells)")
        causes = joined([f"on {words.name(term)}{share}" for term, share in zip(found, shares, strict=True)])
        verb = "depend" if words.measure in PLURAL else "depends"
        rest = f", and no effect of {absent} was found" if absent else ""
        sentences.append(f"{heading(words.subject)} {verb} {causes}{rest}.")
    for term in terms:
        if term.significant and len(term.factors) == 2:
            one, two = map(in_words, term.factors)
            sentences.append(f"What the {one} does to {words.subject} depends on the {two}.")
    if absent and not found:
        sentences.append(f"No effect of {absent} on {words.subject} was found{', on average' * bool(sentences)}.")
    yield from sentences or [f"Too few {words.noun}s can be compared to tell what changes {words.subject}."]
    if any(term.significant and not term.factors for term in terms):
        yield "The cells also differ in a way that these factors, alone or in twos, do not explain."


def _on_term(term: "Term", words: Wording) -> Iterator[str]:
    name = heading(words.name(term))
    if term.but_for_unscored:
        yield Caveat(f"{name} seems to matter, but unscored episodes could have made all of that.")
    elif term.significant and (marked := [each for each in term.effects if each.significant]):
        sizes = defaultdict(list)
        for each in words.largest_first(marked)[:NAMED]:
            sizes[words.contrast(each)].append(f"{words.what(each)} {words.size(each)}".strip())
        said = "; ".join(f"{contrast}, {', '.join(own)}" for contrast, own in sizes.items())
        yield f"{name}, {words.unit}: {said}{f'; and {len(marked) - NAMED:,} more' * (len(marked) > NAMED)}."
    elif term.significant and term.factors:
        yield f"{name}: no one difference from the base is sure on its own."
    elif len(term.factors) != 1:
        return
    elif not term.cases:
        yield f"{name} cannot be tested: no {words.noun} has a figure in two cells that differ only in it."
    else:
        size = max((each.at_most for each in term.effects if each.cases), default=0)
        line = f"{name} may still matter" + f", by as much as {words.with_unit(words.amount(size))}" * bool(size) + "."
        if term.cases_that_differ < FEWEST:
            counts = f"{term.cases_that_differ} of {counted(term.cases, words.noun)}"
            line += f" Its cells differ in {counts}, and it takes six to show an effect."
        yield line


def _is_tested(term: "Term") -> bool:
    return term.cases >= FEWEST and not term.but_for_unscored


def _share(term: "Term") -> float:
    return term.share.estimate if term.share else 0


def _share_text(term: "Term") -> str:
    if not (term.share and term.share.interval):
        return ""
    if term.significant:
        return estimate(term.share.estimate, term.share.interval, ".0%")
    return f"at most {ceil(100 * term.share.interval[1])}%"


def _title(factors: Sequence[str] | Mapping[str, str]) -> str:
    return heading(" by ".join(map(in_words, factors))) or "All else"


def _terms_table(terms: Sequence["Term"], words: Wording) -> Blocks:
    has_shares = any(term.share for term in terms)
    rows = []
    for term in terms:
        p = "*" * term.significant + p_value(term) if term.cases > 1 else "not tested"
        rows.append([_title(term.factors), f"{term.cases:,}", p, *[_share_text(term)] * has_shares])
    yield Table(["Factor", f"{words.noun.capitalize()}s", "Test", *["Share of variation"] * has_shares], rows)
    yield from (f"* marks an effect beyond noise. {_method(terms, words)}", "")


def _method(terms: Sequence["Term"], words: Wording) -> str:
    method = f"{words.noun.capitalize()}s are paired{', and p allows for the number of tests' * (len(terms) > 1)}."
    return method + " Shares are of the variation between cells, less noise." * any(term.share for term in terms)


def _levels_table(terms: Sequence["Term"], words: Wording) -> Blocks:
    effects = [each for term in terms if term.significant or len(term.factors) == 1 for each in term.effects]
    shown = effects = [each for each in effects if each.cases]
    if len(effects) > MOST_ROWS:
        largest = words.largest_first([each for each in effects if each.significant])[:MOST_ROWS]
        shown = [each for each in effects if each in largest]
    if not shown:
        return
    of_what = ["Price" if words.is_price else "Value"] * any(each.value for each in shown)
    names = [f"{_title(each.levels)}: {words.contrast(each)}" for each in shown]
    rows = [
        [
            "" if name == above else name,
            *(words.what(each) for _ in of_what),
            f"{each.cases:,}",
            words.in_base(each),
            "*" * each.significant + words.size(each),
        ]
        for each, name, above in zip(shown, names, ["", *names], strict=False)
    ]
    caption = f"Each effect is given {words.unit}. One factor's intervals hold together at 95%"
    caption += ", in each value system." if words.measure == "margin" else "."
    if len(shown) < len(effects):
        caption += f" These are the largest that are marked, of {len(effects):,}. --out FILE.csv has them all."
    yield Table(["Contrast", *of_what, f"{words.noun.capitalize()}s", "In the base", "Effect"], rows)
    yield from (caption, "")


def effects_blocks(result: "FactorEffects") -> Blocks:
    yield from (*effects_answer(result).lines, "")
    if result.terms:
        words = Wording(result)
        yield from (*_terms_table(result.terms, words), *_levels_table(result.terms, words))


def effects_note(result: "FactorEffects") -> Iterator[str]:
    """The paragraphs that go under a paper's table."""
    yield " ".join(effects_answer(result).lines)
    words = Wording(result)
    tests = (
        f"{_title(term.factors)}: {counted(term.cases, words.noun)}, {p_value(term)}"
        + f", share {_share_text(term)}" * bool(term.share)
        + "."
        for term in result.terms
        if term.cases > 1
    )
    if said := " ".join(tests):
        yield f"{said} {_method(result.terms, words)}"
