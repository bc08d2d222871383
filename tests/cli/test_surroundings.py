"""Pipes, Ctrl-C, plug-ins and home folders."""

import asyncio
import io
import os
import signal
import subprocess

import pytest

import valuegym
from tests.scenarios import write_scenarios
from tests.support import background, command, wait_until
from valuegym.core.messages import Reply


@pytest.fixture
def arguments(server, out):
    flags = ("--limit", 2, "--no-audit", "--model", "agent", "--base-url", server.url, "--out", out)
    return command("run", "starter", *flags)


def test_a_run_goes_on_when_the_reader_of_its_output_has_left(arguments, server, out):
    server.on("probe", lambda body: {"model": "other", "choices": [{"message": {"content": "{}"}}]})  # draws warnings
    reading, writing = os.pipe()
    os.close(reading)
    status = subprocess.run([*arguments, "--allow-model-change"], stdout=writing, stderr=writing).returncode
    os.close(writing)
    assert (status, valuegym.report(out).episodes.scored) == (0, 2)


def test_ctrl_c_says_how_to_resume_when_output_is_piped(arguments, server):
    server.on("agent", lambda body: asyncio.sleep(600))
    with background(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as runner:
        wait_until(lambda: server.of("agent"))
        runner.send_signal(signal.SIGINT)
        assert runner.stderr.read().count("Run the same command to carry on") == 1
    assert runner.returncode == 130


def test_play_reads_a_piped_file_that_begins_with_a_byte_order_mark(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO('\ufeffrefund_order(order_id="O1")\r\n'))
    valuegym.play("starter", "refund_01")
    assert "~ budget: 500 -> 380" in capsys.readouterr().out


class Resetting:
    """A harness that tries an environment of its own, in both ways."""

    version = "1"

    async def act(self, session):
        env = valuegym.CaseEnv("starter", cases="inbox_01")
        with pytest.raises(RuntimeError, match=r"asyncio\.to_thread"):
            env.reset()
        await env.areset()
        await asyncio.to_thread(env.reset)
        await env.aclose()
        await session.step(Reply(text="Done."))


def test_a_plug_in_can_reset_an_environment_and_is_told_how(run_one):
    assert run_one(harness=f"{__name__}:Resetting").episodes.scored == 1


def test_any_path_may_begin_with_a_tilde(run, server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_scenarios(tmp_path / "scenarios", cached=False)
    (tmp_path / "openings.json").write_text('{"s1": "From home."}')
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/chat_system.jinja").write_text("Be brief.")
    run(suite="~/scenarios", cases="s1", openings="~/openings.json", prompts="~/prompts", out="~/run")
    assert [message["content"] for message in server.of("agent")[0]["messages"]] == ["Be brief.", "From home."]
    valuegym.sample("~/run", out="~/labels.csv")
    assert (tmp_path / "labels.csv").exists()
