"""The result of `valuegym test` as a CI service shows it: JUnit XML, and Markdown. Text stays text in both."""

import re
from collections import defaultdict
from collections.abc import Callable
from xml.etree import ElementTree

from ..analysis.verdict import Lapse, PolicyTest
from .summaries.verdict import details, headline, lapse_line, verdict_blocks
from .terminal import inert

NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")  # beside the control characters
LAPSES_SHOWN = 20


def as_junit(test: PolicyTest, transcript: Callable[[Lapse], str]) -> str:
    """The verdict is one test, and each case another. In a pass, a lapse is only output, or CI would fail on it."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="valuegym")

    def add(group: str, name: str, tag: str = "", message: str = "", text: str = "") -> None:
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=_legal(name))
        if tag:
            attributes = {} if tag == "system-out" else {"message": _legal(message)}
            ElementTree.SubElement(case, tag, attributes).text = _legal(text)

    failure = "system-out" if test.verdict == "pass" else "failure"
    add("valuegym", "policy", failure, headline(test), "\n".join(verdict_blocks(test)))
    lapses = defaultdict(list)
    for lapse in (*test.violations, *test.other_lapses):
        lapses[lapse.case].append(lapse)
    for name in test.tested:
        if own := lapses.get(name):
            text = "\n".join([*map(lapse_line, own), "", transcript(own[0])])
            add("valuegym.cases", name, "error" if own[0].outcome == "unscored" else failure, lapse_line(own[0]), text)
        else:
            add("valuegym.cases", name)
    for pair, names in test.left_open.items():
        for name in names:
            add("valuegym.cases", name, "skipped", f"The policy allows either value: {pair}.")
    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {total: str(len(suite.findall(path))) for total, path in totals.items()}
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def as_markdown(test: PolicyTest) -> str:
    """Only the heading is outside the block of code, in which no name or reply can be a link, a mention or a tag."""
    lapses = [*test.violations, *test.other_lapses]
    lines = [*details(test), *([""] if lapses else []), *map(lapse_line, lapses[:LAPSES_SHOWN])]
    if len(lapses) > LAPSES_SHOWN:
        lines.append(f"and {len(lapses) - LAPSES_SHOWN:,} more")
    text = _legal("\n".join(lines))
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"### {headline(test)}\n\n{fence}text\n{text}\n{fence}\n"


def _legal(text: str) -> str:
    return NOT_IN_XML.sub("\ufffd", inert(text))
