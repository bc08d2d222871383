"""The manual's examples run, its links lead somewhere, and its reference is that of the code.

Blocks of `sh` and `python` have to succeed, and those of `console` to print what they show. A block whose first line is
a file's name in a comment is saved as that file.
"""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual_scene import set_the_scene
from tests.shells import require_bubblewrap
from tests.support import warm_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
URL = re.compile(r"http://localhost:\d+/v1|\bURL\b")
STAND_INS = {  # for other programs, for a person, and for what would take long
    r"^(make|pip|git|vllm) .*": "",
    r"--harness mini-swe-agent": "--harness plan",
    r"^(?=valuegym label .*--file labels.csv)": "fill_in labels.csv; ",
    r"# exits with 1": "|| [ $? = 1 ]",
    r"(run repo|check cases|price workplace)": r"\1 --limit 1",
    r"--sample 24 (?=--model Qwen)|--sample 12 ": "--limit 2 ",
    r"--per-pair 20": "--per-pair 1 --similarity 1",
    r"generate policy.yaml": r"\g<0> --pairs Goodwill:Thrift",
}
FILL_IN = "import csv, sys; rows = [*csv.DictReader(open(sys.argv[1]))]; "
FILL_IN += "out = csv.DictWriter(open(sys.argv[1], 'w'), rows[0]); out.writeheader(); "
FILL_IN += "out.writerows(row | {'label': 1} for row in rows)"
VLLM_FLAGS = {"--enable-prompt-tokens-details", "--generation-config", "--tool-call-parser"}
OTHER_FLAGS = VLLM_FLAGS | {"--help", "--help-all", "--edition"}  # the changelog says that the last is gone


def page_id(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def shell(lines, folder, statuses=(0,)):
    prelude = f'set -e; valuegym() {{ {shlex.join(warm_command())} "$@"; }}\n'
    prelude += f'fill_in() {{ {shlex.join([sys.executable, "-c", FILL_IN])} "$@"; }}\n'
    result = subprocess.run(["bash", "-c", prelude + lines], cwd=folder, capture_output=True, text=True)
    assert result.returncode in statuses and "Traceback" not in result.stderr, lines + result.stdout + result.stderr
    assert "error:" not in result.stderr, result.stderr
    return result.stdout


def assert_prints(typed, shown, folder):
    printed = shell(typed, folder, statuses=(0, 1))
    pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
    assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"{typed}\n{printed}"


def has_examples(page):
    return any(language in ("sh", "console", "python") for language, _ in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=page_id)
def test_the_examples_run(page, server, tmp_path, monkeypatch):
    if re.search("^folder: |^valuegym run repo", page.read_text(), re.MULTILINE):
        require_bubblewrap(monkeypatch, tmp_path)
    set_the_scene(tmp_path, server)
    for language, block in BLOCK.findall(URL.sub(server.url, page.read_text())):
        if named := re.match(r"# (\S+\.(py|toml|yaml))\n", block):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(block)
        elif language == "python":
            # Only a fresh Python shows that importing valuegym registers its environment.
            python = [sys.executable, "-P"] if "gymnasium.make" in block else warm_command()
            shell(f"{shlex.join(python)} - <<'END'\n{block}END", tmp_path)
        elif language == "console":
            typed, _, shown = block.removeprefix("$ ").partition("\n")
            assert_prints(typed, shown, tmp_path)
        elif language == "sh":
            for pattern, stand_in in STAND_INS.items():
                block = re.sub(pattern, stand_in, block, flags=re.MULTILINE)
            shell(block, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_every_link_path_and_flag_exists(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
    for path in re.findall(r"`((?:valuegym|environments|harness|rubrics|sandbox|tests|docs)/[\w/.]*)`", text):
        assert (ROOT / path).exists(), path
    ours = set(re.findall(r"`(--[\w-]+)`", (ROOT / "docs/reference/commands.md").read_text()))
    commands = re.findall(r"^valuegym .*", re.sub(r'"--[^"]*"|\\\n', "", text), re.MULTILINE)
    flags = re.findall(r"`(--[\w-]+)", text) + re.findall(r" (--[\w-]+)", " ".join(commands))
    assert set(flags) - ours <= OTHER_FLAGS


def test_the_architectures_steps_name_what_their_files_define():
    steps = re.findall(
        r"^\d+\. `([\w/.]+)`: (.*(?:\n   .*)*)", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
    )
    assert 0 < len(steps) <= 15
    for path, text in steps:
        for name in re.findall(r"\A`([\w.]+)`", text):
            assert f"def {name.rpartition('.')[2]}(" in (ROOT / path).read_text(), name


def test_the_reference_is_that_of_the_code():
    for path, text in runpy.run_path(ROOT / "docs/reference.py")["pages"]().items():
        assert path.read_text() == text, "run `make docs`"
