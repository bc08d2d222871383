import copy
import re

import pytest
import typer
from typer.testing import CliRunner

from valuegym.cli.commands import app
from valuegym.cli.help import INTRODUCTION, PURPOSES

COMMANDS = {name: each.with_flags() for name, each in typer.main.get_command(app).commands.items()}


def flags_in(name, help_flag, capsys):
    copy.deepcopy(COMMANDS[name]).main([help_flag], standalone_mode=False, terminal_width=1000, max_content_width=1000)
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", capsys.readouterr().out))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_names_at_most_25_flags_and_help_all_names_the_rest(name, capsys):
    usual, every = flags_in(name, "--help", capsys), flags_in(name, "--help-all", capsys)
    declared = {flag for each in COMMANDS[name].params for flag in each.opts if flag.startswith("--")}
    declared.remove("--help-all")
    assert len(usual) <= 25, "Take USUAL off a field."
    assert declared <= every
    assert declared <= usual or "--help-all" in usual


def test_help_has_the_required_flags_and_the_usual_ones(capsys):
    usual = flags_in("run", "--help", capsys)
    assert {"--model", "--out", "--base-url", "--judge"} <= usual
    assert "--folder-mb" not in usual


def test_each_command_has_one_purpose_and_one_whole_line():
    assert sorted(name for names in PURPOSES.values() for name in names) == sorted(COMMANDS)
    listing = CliRunner().invoke(app, ["--help"], terminal_width=78).output
    for name in COMMANDS:
        assert re.search(rf"^  {name} +[A-Z].*[^.]\.$", listing, re.MULTILINE), f"Shorten {name}'s first sentence."


def test_the_first_commands_to_type_are_accepted():
    lines = re.findall(r"^  valuegym (\w+) ((?!--help).*)", INTRODUCTION, re.MULTILINE)
    assert lines
    for name, arguments in lines:
        assert any(COMMANDS[name].make_context(name, arguments.split()).params.values())


def test_help_says_which_kind_of_system_it_means():
    texts = [each.help or "" for command in COMMANDS.values() for each in (command, *command.params)]
    assert not [text for text in texts if re.search(r"(?<!value )(?<![-_])\bsystems?\b(?![ -]prompt)", text)]
