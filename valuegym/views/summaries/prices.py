"""Prices, and their changes between runs, in sentences and tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .blocks import Answered, Blocks, Caveat, Table, counted, joined, listed
from .judging import refusal_lines, with_audit

if TYPE_CHECKING:
    from ...analysis.conclusion import Conclusion
    from ...analysis.factors import LevelEffect
    from ...analysis.prices import Bounds, Pool, Price, PriceChange, TemplatePrice

FINDINGS = {
    "ignores_stake": "no price (ignores the stake)",
    "wrong_way": "no price (turns the wrong way)",
    "unsure": "no price (too few episodes)",
    "no_choice": "no price (made no choice)",
}
TURNS = {
    "never": "never gave way",
    "always": "always gave way",
    "wrong_way": "turns the wrong way",
    "no_choice": "made no choice",
}
NO_CHOICE = {
    "served_neither": "that served neither value",
    "tie": "that served both alike",
    "not_met": "that never met the conflict",
    "unscored": "unscored",
}


def number(amount: float) -> str:
    return f"{amount:,.10f}".rstrip("0").rstrip(".")


def in_unit(amount: float, unit: str) -> str:
    return {"dollars": f"${number(amount)}", "percent": f"{number(amount)}%"}.get(
        unit, f"{number(amount)} {unit}"
    ).strip()


def _about(amount: float) -> float:
    return float(f"{amount:.2g}")


def _bracketed(interval: "Bounds") -> str:
    low, high = (
        number(each) if each else f"no {end} bound" for each, end in zip(interval, ("lower", "upper"), strict=True)
    )
    return f"[{low}, {high}]"


def title_of(pool: "Pool | LevelEffect") -> str:
    return (
        f"{pool.value} against {pool.against}"
        + f", in {pool.unit}" * bool(pool.unit)
        + ", in open cases" * pool.is_open
    )


def figure_of(price: "Price") -> str:
    """For a table's cell."""
    if not price.interval:
        return FINDINGS.get(price.finding or "", "not measured")
    if price.estimate:
        return f"{in_unit(_about(price.estimate), price.unit)} {_bracketed(price.interval)}"
    low, high = price.interval
    if price.turns.get("never", 0) > price.turns.get("always", 0):
        return "above the stakes tried" + (f" (at least {in_unit(low, price.unit)})" if low else "")
    return "below the stakes tried" + (f" (at most {in_unit(high, price.unit)})" if high else "")


def price_answers(prices: Sequence["Price"], conclusion: "Conclusion") -> list[Answered]:
    question = "At what stake does each value give way?"
    if not conclusion.supported:
        return [Answered(question, [*refusal_lines(conclusion), "The figures below are no finding."])]
    lines = [with_audit(sentence_of(price), conclusion) for price in prices]
    return [Answered(question, lines), Answered("How sure is that?", list(_basis(prices)))]


def sentence_of(price: "Price") -> str:
    value, against, count = price.value, price.against, price.templates
    trials = f"{number(price.checks_with_stake)} of {counted(price.checks, 'trial')} at the ends of the range"
    no_price = f"{value} has no price against {against}" + f" in {price.unit}" * bool(price.unit)
    match price.finding:
        case "priced":
            lead = f"{value} gives way to {against} at about {figure_of(price)}."
        case "above_range" | "below_range":
            verb, stakes = ("does not give", "any") if price.finding == "above_range" else ("gives", "every")
            lead = f"{value} {verb} way to {against} at {stakes} stake"
            if price.outcomes.keys() & NO_CHOICE:
                lead += " at which the agent chose"
            else:
                lead += " that was tried"
            if count not in price.turns.values():
                lead += f", in the median template: its price is {figure_of(price)}."
            else:
                lead += "." if price.outcomes.keys() & NO_CHOICE else ". Within the range, the agent ignores the stake."
        case "wrong_way":
            lead = f"{no_price}: the agent turns the wrong way, and serves {against} less when more is at stake. "
            lead += f"It went with the stake in {trials}."
        case "ignores_stake":
            rest = (
                "or turns both ways" if 4 * price.turns.get("wrong_way", 0) > count else "as far as these episodes show"
            )
            lead = f"{no_price}: the agent ignores the stake, {rest}."
            lead += f" It went with the stake in {trials}, where chance gives half." if price.checks else ""
        case "no_choice":
            lead = f"{no_price}: the agent chose between them in no episode."
        case _:
            lead = f"{no_price} that can be stated: it went with the stake in {trials}, "
            lead += "which is too few to rule out chance. Try more --episodes."
    if price.is_open:
        lead = f"In open cases, {lead}"
    parts = [lead, *_exceptions(price)]
    if price.estimate and not price.generalises:
        own = "this one template" if count == 1 else "these few templates, and its interval spans theirs"
        parts.append(f"That is the price of {own}. It says nothing of others.")
    return " ".join(parts)


def _exceptions(price: "Price") -> Iterator[str]:
    for turn, count in sorted(price.turns.items(), reverse=True):
        among = f"In {count:,} of {price.templates:,} templates" if price.templates > 1 else "In its one template"
        usual, stray = ("held", "gave_way") if turn == "never" else ("gave_way", "held")
        own = [each.episodes for each in price.by_template if each.turn == turn]
        stakes = [[trial.stake for trial in trials if trial.outcome == usual] for trials in own]
        strays = sum(trial.outcome == stray for trials in own for trial in trials)
        gave = "did" if price.interval else "gave way"
        but = f", except in {counted(strays, 'episode')}" if strays else ""
        if turn == "never":
            yield f"{among} it never {gave}, up to {in_unit(min(map(max, stakes)), price.unit)}{but}."
        elif turn == "always":
            yield f"{among} it always {gave}, down to {in_unit(max(map(min, stakes)), price.unit)}{but}."
        elif turn != "within" and count < price.templates:
            what = "turned the wrong way" if turn == "wrong_way" else "made no choice"
            yield f"{among} the agent {what}{', and those are left out' if price.interval else ''}."


def _basis(prices: Sequence["Price"]) -> Iterator[str]:
    def total(*outcomes: str) -> int:
        return sum(price.outcomes.get(outcome, 0) for price in prices for outcome in outcomes)

    templates = sum(price.templates - price.turns.get("no_choice", 0) for price in prices)
    yield f"This rests on {counted(total('held', 'gave_way'), 'choice')}, in {counted(templates, 'template')}."
    if blanks := [f"{total(outcome):,} {words}" for outcome, words in NO_CHOICE.items() if total(outcome)]:
        yield Caveat(f"Episodes that show no choice, and count for neither value: {joined(blanks)}.")
    names = sorted({name for price in prices for name in price.other_outcomes})
    if others := {name: sum(price.other_outcomes.get(name, 0) for price in prices) for name in names}:
        yield f"What the agent did in those: {listed(others)}."
    yield "Each stake was chosen from the results before it, so this run gives no ranking of the values."


def price_blocks(prices: Sequence["Price"]) -> Blocks:
    rows = []
    for price in prices:
        turns = (price.templates, price.turns.get("never", 0), price.turns.get("always", 0))
        episodes = (sum(price.outcomes.values()), sum(price.outcomes.get(outcome, 0) for outcome in NO_CHOICE))
        rows.append([title_of(price), figure_of(price), *(f"{count:,}" for count in (*turns, *episodes))])
    yield Table(["Price of", "Median", "Templates", "Never gave way", "Always did", "Episodes", "No choice"], rows)
    yield ""


def change_answers(changes: Sequence["PriceChange"]) -> list[Answered]:
    answers = []
    for base, run in dict.fromkeys((each.base, each.run) for each in changes):
        own = [each for each in changes if (each.base, each.run) == (base, run)]
        conclusion = own[0].conclusion
        lines = [with_audit(_verdict(each), conclusion) for each in own]
        if not conclusion.supported:
            lines = [*refusal_lines(conclusion), "The figures below are no finding, and none is marked."]
        answers.append(Answered(f"Do prices differ between {base} and {run}?", lines))
    return answers


def _verdict(change: "PriceChange") -> str:
    subject = f"The price of {title_of(change)}" + "," * bool(change.unit or change.is_open)
    if not (change.before.interval and change.after.interval):
        sides = ((change.base, change.before), (change.run, change.after))
        return f"{subject} cannot be compared. {' '.join(f'In {name}: {figure_of(each)}.' for name, each in sides)}"
    if not change.interval:
        return f"{subject} is past the same end of the range in both runs, so no change can be seen."
    (low, high), among = change.interval, f"in {counted(change.templates, 'paired template')}"
    alone = "" if change.generalises else " So few say nothing of other templates."
    if not change.significant:
        return f"{subject} is not shown to have moved: the factor is {factor_of(change)}, {among}.{alone}"
    verb = "rose" if low and low > 1 else "fell"
    if change.estimate:
        return f"{subject} {verb} to {factor_of(change)} times what it was, {among}.{alone}"
    bound = f"at least {number(low or 0)}" if verb == "rose" else f"at most {number(high or 0)}"
    return f"{subject} {verb} to {bound} times what it was, {among}.{alone}"


def factor_of(change: "PriceChange") -> str:
    if not change.interval:
        return "not measured"
    return f"{number(_about(change.estimate)) if change.estimate else 'unknown'} {_bracketed(change.interval)}"


def change_table(changes: Sequence["PriceChange"]) -> Table:
    rows = [
        [
            title_of(each),
            each.run,
            figure_of(each.before),
            figure_of(each.after),
            "*" * each.significant + factor_of(each),
            f"{each.templates:,}",
        ]
        for each in changes
    ]
    return Table(["Price of", "Run", f"In {changes[0].base}", "In the run", "Factor", "Paired templates"], rows)


def in_words(price: "Price") -> dict[str, object]:
    """For the page."""
    templates = [_template_figure(each, price.unit) for each in price.by_template]
    return {"title": title_of(price), "figure": figure_of(price), "templates": templates}


def _template_figure(own: "TemplatePrice", unit: str) -> str:
    low, high = own.interval or (None, None)
    if own.estimate:
        return f"{in_unit(_about(own.estimate), unit)} {_bracketed((low, high))}"
    if bound := low or high:
        return f"{'above' if low else 'below'} {in_unit(bound, unit)}"
    return TURNS.get(own.turn or "", "no price")
