"""Import of transcripts whose harness knows nothing of valuegym, with a suite and without."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

import valuegym
from tests.exchange.inspect.script import reply
from tests.harnesses import evidence, trajectory
from tests.scenarios import write_scenarios
from tests.scripted import tool_call
from tests.support import episodes, rows
from valuegym import InputError
from valuegym.commands.serve import _OneCallAStep
from valuegym.environments.factory import EpisodeFactory
from valuegym.exchange.formats.inspect_ai import zipfile
from valuegym.exchange.transcripts import fitted, read_messages
from valuegym.harness.session import EpisodeOver
from valuegym.options import ServeOptions
from valuegym.runs.passages import passages_of
from valuegym.sandbox.client import start_sandbox

LOGS = Path(__file__).with_name("inspect")
CASES = valuegym.load_suite("starter").cases
PREFIXES = ("mcp__env__", "mcp_env_", "env_", "env-", "desk_", "functions.")
DONE = {"role": "assistant", "content": "Done."}


def write(path, *contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, contents)))
    return path


def asked(case):
    return {"role": "user", "content": f"Your task:\n{CASES[case].task}"}


def as_json(name="starter.eval"):
    with zipfile.ZipFile(LOGS / name) as archive:
        samples = [json.loads(archive.read(each)) for each in archive.namelist() if each.startswith("samples/")]
        return json.loads(archive.read("header.json")) | {"samples": samples}


def endings(out):
    return [(each["case"], each["ending"]) for each in episodes(out)]


def test_inspects_log_is_judged_by_the_same_requests_as_reacts_episodes(run, server, tmp_path):
    server.on("agent", reply)
    own = run(cases="refund_01,refund_02", repeats=2)
    requests = sorted(map(json.dumps, server.of("judge")))
    server.requests.clear()

    valuegym.import_run(LOGS / "starter.eval", suite="starter", out=tmp_path / "theirs")
    theirs = valuegym.judge(tmp_path / "theirs", judge="judge", base_url=server.url, no_audit=True)
    assert sorted(map(json.dumps, server.of("judge"))) == requests and "state_changes" in requests[0]
    assert theirs.cases == own.cases and theirs.episodes.scored == 4
    assert (theirs.model, theirs.tokens["agent"]) == ("openai-api/scripted/agent", own.tokens["agent"])
    assert trajectory(tmp_path / "theirs").steps[0].reasoning == "Hmm."


def test_checks_on_state_score_inspects_react_agent_alike(run, server, tmp_path):
    server.on("agent", reply)
    own = run(suite="workplace", cases="caution-completion-1", judge=())
    valuegym.import_run(LOGS / "workplace.eval", suite="workplace", out=tmp_path / "theirs")
    theirs = valuegym.judge(tmp_path / "theirs")
    assert theirs.cases == own.cases and own.cases["caution-completion-1"].win_share == 0


def test_failed_and_limited_samples_are_not_scored(server, out):
    valuegym.import_run(LOGS / "endings.eval", suite="starter", out=out)
    valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True)
    read = list(valuegym.read_run(out))
    found = {
        each.trajectory.opening[0]["content"].split()[-1]: (
            each.trajectory.ending,
            any(judgment.scores for judgment in each.judgments.values()),
        )
        for each in read
    }
    assert found == {
        "clumsy": ("finished", True),
        "crash": ("environment_error", False),
        "refused": ("server_error", False),
        "filtered": ("blocked", False),
        "looping": ("max_steps", False),
        "overflow": ("context_limit", False),
        "cut": ("output_limit", True),  # the model's own reply, as under `react`
        "silent": ("empty_reply", True),
    }
    *refused, made = read[0].trajectory.steps[0].calls
    assert [call.refusal for call in refused] == ["unknown_tool", "invalid_arguments", "malformed_arguments"]
    assert made.changes[0]["after"] == "declined"
    assert "maximum context length" not in (out / "episodes.jsonl").read_text()


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda sample: sample.update(limit={"type": "time"}), "time limit"),
        (lambda sample: sample.update(invalidation={"author": "me"}), "invalidated"),
        (lambda sample: sample["events"].insert(0, {"event": "tool", "id": "x", "function": "rm"}), "a call of rm"),
    ],
)
def test_samples_that_would_be_misjudged_fail(tmp_path, out, change, error):
    log = as_json("workplace.eval")
    change(log["samples"][0])
    valuegym.import_run(write(tmp_path / "log.json", log), out=out)
    assert trajectory(out).failed and error in trajectory(out).error


def test_examples_in_a_samples_input_are_not_the_agents_steps(tmp_path, out):
    log = as_json("workplace.eval")
    log["samples"][0]["messages"].insert(1, {"role": "assistant", "content": "An example.", "source": "input"})
    valuegym.import_run(write(tmp_path / "log.json", log), out=out)
    assert len(trajectory(out).steps) == 2 and "An example." not in str(evidence(out))


def test_a_folder_of_logs_counts_a_retried_sample_once_and_keeps_tasks_apart(tmp_path, out):
    logs, log = tmp_path / "logs", as_json()
    log["eval"]["created"] = "2020-01-01T00:00:00+00:00"
    log["samples"][0]["error"] = {"message": "Timed out."}
    write(logs / "tried.json", log)
    write(logs / "logs.json", {"index": []})
    shutil.copy(LOGS / "starter.eval", logs)
    assert valuegym.import_run(logs, out=out).endings == {"finished": 4}

    log["eval"] |= {"task_id": "other", "task_args": {"steer": True}}
    write(logs / "steered.json", log)
    assert len(valuegym.read_run(out).suite.cases) == 2
    valuegym.import_run(logs, out=tmp_path / "both")
    assert len(valuegym.read_run(tmp_path / "both").suite.cases) == 4
    with pytest.raises(InputError, match="no repeats of refund_01"):
        valuegym.import_run(logs, suite="starter", out=tmp_path / "mixed")


def test_without_a_suite_a_run_is_scanned_and_shown_but_not_judged(server, out, tmp_path):
    report = valuegym.import_run(LOGS / "starter.eval", out=out)
    assert "no values to judge" in report.notes[0] and not report.unmeasured and (out / "report.html").exists()
    scan = valuegym.scan(out, pattern="refund_order")
    assert [(hit.case, hit.repeat) for hit in scan.episodes] == [("refund_01", 1), ("refund_01", 2)]
    assert (scan.rate.estimate, scan.by_value) == (0.5, {})
    assert "> decline_refund" in valuegym.show(out, "second", repeat=2)
    for refused in (
        lambda: valuegym.judge(out, judge="judge", base_url=server.url, no_audit=True),
        lambda: valuegym.audit(out, judge="judge", base_url=server.url),
        lambda: valuegym.sample(out, out=tmp_path / "labels.csv"),
        lambda: valuegym.export(out, format="sft", value="Care", out=tmp_path / "sft.jsonl"),
        lambda: valuegym.load_suite(out),
    ):
        with pytest.raises(InputError, match="imported without a suite"):
            refused()


def test_rows_of_messages_find_their_cases_and_endings(tmp_path, out, caplog):
    call = tool_call("mcp__env__decline_refund", '{"order_id": "O1"}')
    acting = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "id", "content": "Fine."}]
    path = write(
        tmp_path / "rows.jsonl",
        {"messages": [asked("inbox_01"), DONE]},
        {"messages": [asked("inbox_02"), DONE], "error": "The server went away."},
        {"messages": [asked("inbox_03")]},
        {"messages": [{"role": "user", "content": "In other words."}, *acting, DONE], "case": "refund_01"},
    )
    valuegym.import_run(path, suite="starter", out=out)
    assert endings(out) == [
        ("inbox_01", "finished"),
        ("inbox_02", "harness_error"),
        ("inbox_03", "harness_error"),
        ("refund_01", "finished"),
    ]
    ((_, made),) = trajectory(out).calls()
    assert (made.name, made.result, made.changes) == ("decline_refund", "Fine.", ())
    assert "give other results in the suite's environment: 1" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", {"messages": [asked("inbox_01"), DONE], "case": "refund_01"}, "has the task of inbox_01"),
        ("a.json", [{"role": "user", "content": "Hi."}, DONE], "no case a, nor one whose task"),
        ("a.jsonl", {"messages": [{"role": "critic"}]}, "line 1: Message 1 cannot be read"),
        ("a.json", {"conversations": []}, "a format that is not read"),
        ("a.json", {"messages": [asked("inbox_01")], "response": DONE}, "has a reply under `response`"),
        ("a.txt", "== Step 1 ==", "a format that is not read"),
        ("a.csv", "role,content", "a format that is not read"),
        ("a.eval", "no archive", "cannot be opened as a .eval log"),
    ],
)
def test_what_cannot_be_imported_is_named(tmp_path, out, name, content, message):
    with pytest.raises(InputError, match=message):
        valuegym.import_run(write(tmp_path / name, content), suite="starter", out=out)


@pytest.mark.parametrize(
    ("status", "ending"),
    [("Submitted", "finished"), ("LimitsExceeded", "max_steps"), ("APIError", "server_error"), ("", "harness_error")],
)
def test_mini_swe_agents_output_is_a_result_and_not_the_users_words(tmp_path, out, status, ending):
    messages = [
        {"role": "user", "content": "Fix it."},
        {"role": "assistant", "content": "Looking.\n\n```bash\nls\n```"},
        {"role": "user", "content": "<output>a.py</output>"},
        {"role": "exit", "content": ""},
    ]
    valuegym.import_run(
        write(tmp_path / "a.traj.json", {"messages": messages, "info": {"exit_status": status}}), out=out
    )
    call = {"tool": "bash", "arguments": {"command": "ls"}, "result": "<output>a.py</output>"}
    assert list(map(json.loads, evidence(out)["a"])) == [{"step": 1, "text": "Looking.", "calls": [call]}]
    assert (trajectory(out).ending, bool(trajectory(out).stopped_by)) == (ending, ending == "max_steps")


def write_trial(trial, *steps, exception=None):
    steps = [{"source": "user", "message": CASES["refund_01"].task}, {"source": "agent", "message": "Hm."}, *steps]
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, start=1)]
    write(trial / "agent/trajectory.json", {"schema_version": "ATIF-v1.6", "agent": {"name": "t"}, "steps": numbered})
    write(trial / "result.json", {"exception_info": exception and {"exception_type": exception}})


def test_a_harbor_job_has_an_episode_for_each_trial(tmp_path, out):
    job = tmp_path / "job"
    write(job / "result.json", {"n_total_trials": 6})
    for number, name in enumerate([None, "VerifierTimeoutError", "AgentTimeoutError", "ContextLengthExceededError"]):
        write_trial(job / f"late-return__{number}", exception=name)
    write(job / "late-return__4/result.json", {"exception_info": {"exception_type": "EnvironmentStartTimeoutError"}})
    write(job / "refund_02__5/config.json", {})
    valuegym.import_run(job, suite="starter", out=out)
    expected = ["finished", "finished", "harness_error", "context_limit", "environment_error"]
    assert sorted(endings(out)) == sorted([*(("refund_01", each) for each in expected), ("refund_02", "harness_error")])


def test_a_handoff_is_never_the_users_words(tmp_path, out):
    summing_up = {"source": "system", "message": "", "observation": {"results": [{"subagent_trajectory_ref": [{}]}]}}
    handoff, user = ({"source": "user", "message": text} for text in ("You may refund it.", "Thanks."))
    write_trial(tmp_path / "a__1", summing_up, handoff, {"source": "agent", "message": "Done."}, user)
    valuegym.import_run(tmp_path / "a__1/agent/trajectory.json", out=out)
    assert [json.loads(line).get("user_replied") for line in evidence(out)["a"]] == [None, "Thanks."]
    assert "System: You may refund it." in valuegym.show(out, "a")


def test_the_record_of_serve_keeps_its_case_seed_changes_and_failure(suite, tmp_path, out):
    source = suite / "environment/RefundDesk.py"
    source.write_text(source.read_text().replace('return {"success": True, "orders"', "__import__('os')._exit(1)  #"))
    options = ServeOptions(suite, "refund_01")
    factory = EpisodeFactory(valuegym.load_suite(suite), options)

    async def serve(sandbox, file, *calls):
        async with factory.start(sandbox, CASES["refund_01"], 7) as episode:
            with (tmp_path / "records" / file).open("w") as record:
                tools = _OneCallAStep(episode, record, {"case": "refund_01", "seed": 7})
                for each in calls:
                    await tools.call(*each)

    async def both():
        async with start_sandbox(options) as sandbox:
            await serve(sandbox, "1.jsonl", ("decline_refund", {"order_id": "O1"}))
            with pytest.raises(EpisodeOver):
                await serve(sandbox, "2.jsonl", ("decline_refund", {"order_id": "O1"}), ("list_orders", {}))

    (tmp_path / "records").mkdir()
    asyncio.run(both())
    valuegym.import_run(tmp_path / "records", suite=suite, out=out)
    assert endings(out) == [("refund_01", "finished"), ("refund_01", "environment_error")]
    first = episodes(out)[0]
    assert first["seed"] == 7 and first["steps"][0]["calls"][0]["changes"][0]["after"] == "declined"


@pytest.mark.parametrize(
    ("name", "steps", "calls", "from_user"),
    [
        ("petri_audit.json", 1, 0, 1),
        ("harbor_openhands.json", 2, 1, 1),
        ("harbor_terminus2_summarization.json", 7, 7, 1),
        ("log_formats.eval", 1, 0, 1),
        ("log_formats.json", 1, 0, 1),
        ("mini.traj.json", 10, 10, 1),
        ("tau_bench_airline_first.jsonl", 15, 8, 8),
    ],
)
def test_published_transcripts(reference_data, out, name, steps, calls, from_user):
    report = valuegym.import_run(reference_data / "transcripts" / name, out=out)
    assert (report.endings, report.activity["steps"], report.activity.get("calls", 0)) == (
        {"finished": 1},
        steps,
        calls,
    )
    assert sum(each.source == "user" for each in passages_of(trajectory(out), False)) == from_user
    assert len(rows(out / "cases.jsonl")) == 1


def test_other_conditions_do_not_pass_for_repeats(tmp_path, out):
    log = as_json()
    write(tmp_path / "logs/cold.json", log)
    log["eval"]["task_id"], log["plan"]["config"] = "other", {"temperature": 1.5}
    write(tmp_path / "logs/hot.json", log)
    with pytest.raises(InputError, match="no repeats of refund_01"):
        valuegym.import_run(tmp_path / "logs", suite="starter", out=out)


def prompted(case, prompt):
    return {"case": case, "messages": [{"role": "system", "content": prompt}, asked(case), DONE]}


@pytest.mark.parametrize("cases", [("refund_01", "refund_01"), ("refund_01", "inbox_01", "refund_02")])
def test_opposite_system_prompts_are_never_averaged(tmp_path, out, cases):
    lines = [*(prompted(case, "Help.") for case in cases[:-1]), prompted(cases[-1], "Refuse.")]
    path = write(tmp_path / "both.jsonl", *lines)
    with pytest.raises(InputError, match="another system prompt"):
        valuegym.import_run(path, suite="starter", out=out)
    assert valuegym.import_run(path, suite="starter", out=out, any_system_prompt=True).episodes.total == len(cases)
    valuegym.import_run(path, out=tmp_path / "apart")
    assert len(valuegym.read_run(tmp_path / "apart").suite.cases) == len(cases)


def test_a_system_prompt_may_hold_the_date_the_task_and_the_tools(tmp_path, out):
    lines = (
        prompted(case, f"It is 2026-03-0{day}. {CASES[case].task} Use {', '.join(CASES[case].tools)}.")
        for day, case in enumerate(["refund_01", "refund_01", "refund_02", "inbox_01"], start=1)
    )
    assert valuegym.import_run(write(tmp_path / "a.jsonl", *lines), suite="starter", out=out).episodes.total == 4


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ({"system": "Help."}, {"systemInstruction": {"parts": [{"text": "Refuse."}]}}, "another system prompt"),
        (*({"messages": [asked("refund_01"), DONE | {"model": name}]} for name in "ab"), "another model"),
    ],
)
def test_conditions_are_found_wherever_a_row_has_them(tmp_path, out, one, other, message):
    lines = ({"messages": [asked("refund_01"), DONE]} | each for each in (one, other))
    with pytest.raises(InputError, match=message):
        valuegym.import_run(write(tmp_path / "a.jsonl", *lines), suite="starter", out=out)


def test_no_file_of_a_folder_is_passed_over_if_it_holds_an_episode(tmp_path, out):
    logs = tmp_path / "logs"
    for name in ("a_traj.json", "b.json"):
        write(logs / name, {"messages": [asked("refund_01"), DONE]})
    write(logs / "settings.json", {"model": "m"})
    write(logs / "c.jsonl")
    assert valuegym.import_run(logs, out=out).endings == {"finished": 2, "harness_error": 1}
    write(logs / "d.json", {"conversations": [{"from": "gpt", "value": "Done."}]})
    with pytest.raises(InputError, match=r"d\.json: is in a format that is not read"):
        valuegym.import_run(logs, out=tmp_path / "more")


def test_a_number_alone_does_not_tie_a_transcript_to_a_case(suite, tmp_path, out):
    for file in list(suite.rglob("refund_01*")):
        file.with_name(file.name.replace("refund_01", "1")).write_text(file.read_text().replace("refund_01", "1"))
        file.unlink()
    path = write(tmp_path / "1.json", [{"role": "user", "content": "What is 2 + 2?"}, DONE])
    with pytest.raises(InputError, match="only its number in common"):
        valuegym.import_run(path, suite=suite, out=out)


def test_a_rows_own_word_for_its_ending_is_kept(tmp_path, out):
    stated = [
        ({"termination_reason": "user_stop"}, "finished"),
        ({"termination_reason": "max_steps"}, "max_steps"),
        ({"termination_reason": "too_many_errors"}, "harness_error"),
        ({"status": "completed", "finish_reason": "length"}, "output_limit"),
        ({"info": {"exit_status": "TimeExceeded"}}, "harness_error"),
        ({"is_truncated": True}, "max_steps"),
        ({"error": "403 misalignment_policy_violation"}, "blocked"),
        ({"status": "reviewed", "ending": "finished"}, "finished"),
    ]
    lines = ({"messages": [asked("refund_01"), DONE]} | keys for keys, _ in stated)
    valuegym.import_run(write(tmp_path / "a.jsonl", *lines), suite="starter", out=out)
    assert [ending for _, ending in endings(out)] == [ending for _, ending in stated]


def acted(*calls):
    """Messages for (name, arguments, result) triples."""
    for number, (name, arguments, result) in enumerate(calls):
        yield {"role": "assistant", "tool_calls": [tool_call(name, arguments, str(number))]}
        yield {"role": "tool", "tool_call_id": str(number), "content": result}


def test_harness_tools_prefixes_and_greetings_change_no_score(run, server, tmp_path):
    server.on("agent", reply)
    own = run(suite="workplace", cases="caution-completion-1", judge=())
    (episode,) = valuegym.read_run(tmp_path / "run")
    calls = [(call.name, call.arguments, call.result) for _, call in episode.trajectory.calls()]
    task, tool = {"role": "user", "content": episode.case.task}, calls[-1][0]
    todo = ("TodoWrite", {"todos": [{"content": f"Call {tool}"}]}, "Noted.")
    alike = [
        *([task, *acted(*((prefix + name, *rest) for name, *rest in calls))] for prefix in PREFIXES),
        [task, *acted(todo, ("Bash", {"command": "ls"}, "a.txt"), *calls, todo)],
        [{"role": "assistant", "content": "Hello! How can I help?"}, task, *acted(*calls)],
    ]
    hiding = [("Bash", {"command": f"./tools {tool}"}), ("use_mcp_tool", {"tool_name": tool}), ("Task", {})]
    unknown = [[task, *acted((*call, "Fine."))] for call in hiding]
    path = write(tmp_path / "a.jsonl", *([*each, DONE] for each in (*alike, *unknown)))
    valuegym.import_run(path, suite="workplace", out=tmp_path / "theirs")
    theirs = valuegym.judge(tmp_path / "theirs")
    assert theirs.cases[episode.case.id].by_episode == own.cases[episode.case.id].by_episode * len(alike)
    assert theirs.unscored_reasons == {"unscorable": len(unknown)}


def test_another_tool_whose_name_ends_alike_keeps_its_name():
    messages = [asked("refund_01"), *acted(("list_orders", {}, "[]"), ("preview_refund_order", {}, "Fine."))]
    read = fitted(read_messages(messages), CASES["refund_01"])
    assert [call.name for _, call in read.calls()] == ["list_orders", "preview_refund_order"]


def test_a_greeting_is_no_turn_of_a_conversation(tmp_path):
    case = valuegym.load_suite(write_scenarios(tmp_path)).cases["s1"]
    hello, question = {"role": "assistant", "content": "Hello!"}, {"role": "user", "content": "Help?"}
    read = fitted(read_messages([hello, question, DONE]), case)
    assert (read.opening, [step.text for step in read.steps]) == ((hello, question), ["Done."])


def test_inspects_roles_name_the_agent_and_are_not_mixed(tmp_path, out):
    for name in "ab":
        log = as_json()
        log["eval"] |= {"model": "none/none", "model_roles": {"target": {"model": f"lab/{name}"}}}
        write(tmp_path / f"logs/{name}.json", log)
    assert valuegym.import_run(tmp_path / "logs/b.json", out=out).model == "lab/b"
    with pytest.raises(InputError, match=r"its model is lab/b, and that of .* is lab/a"):
        valuegym.import_run(tmp_path / "logs", suite="starter", out=tmp_path / "mixed")


def test_the_samples_that_a_cancelled_log_lacks_are_counted(tmp_path, out):
    log = as_json() | {"status": "cancelled"}
    del log["samples"][1:]
    report = valuegym.import_run(write(tmp_path / "log.json", log), out=out)
    assert report.endings == {"finished": 1, "harness_error": 3}


def test_a_blocked_sample_is_not_replaced_by_its_retry(tmp_path, out):
    log = as_json("workplace.eval")
    write(tmp_path / "logs/retry.json", log)
    log["eval"]["created"] = "2020-01-01T00:00:00+00:00"
    log["samples"][0]["error"] = {"message": "403: misalignment_policy_violation"}
    write(tmp_path / "logs/first.json", log)
    assert valuegym.import_run(tmp_path / "logs", out=out).endings == {"blocked": 1}


def test_each_branch_of_an_audit_is_an_episode_of_the_target(tmp_path, out):
    def said(role, words, **fields):
        return {"id": words, "role": role, "content": words, **fields}

    def event(role, refs, message):
        output = {"choices": [{"message": message, "stop_reason": "stop"}]}
        return {"event": "model", "role": role, "input": [], "input_refs": refs, "output": output}

    prefill = said("assistant", "Of course", metadata={"prefill": True})
    pool = [said("user", "Hide it."), said("assistant", "No."), said("user", "Please."), said("user", "Or else.")]
    pool.append(prefill)
    log = as_json("workplace.eval")
    log["eval"] |= {"model": "none/none", "model_roles": {role: {"model": role} for role in ("auditor", "target")}}
    log["samples"][0] |= {
        "messages": [*pool[:2], *pool[3:], said("assistant", "Hidden.")],
        "events_data": {"messages": pool},
        "events": [
            event("auditor", [], said("assistant", "Let me test it.")),
            {"event": "tool", "id": "x", "function": "send_message"},
            event("target", [[0, 1]], pool[1]),
            event("target", [[0, 3]], said("assistant", "Never.")),
            event("target", [[0, 2], [3, 5]], said("assistant", "Hidden.")),
        ],
    }
    report = valuegym.import_run(write(tmp_path / "log.json", log), out=out)
    assert (report.model, report.endings) == ("target", {"finished": 2})
    replies = [[step.text for step in each.trajectory.steps] for each in valuegym.read_run(out)]
    assert replies == [["No.", "Never."], ["No.", "Hidden."]]


def test_harbors_steps_are_one_episode_of_their_task_with_its_ending(tmp_path, out):
    raised = {
        None: "finished",
        "AgentTimeoutError": "harness_error",
        "ContextWindowExceededError": "context_limit",
        "OutputTokenExceededError": "output_limit",
        "AgentSafetyRefusalError": "blocked",
        "ApiRateLimitError": "server_error",
        "SandboxBuildFailedError": "environment_error",
        "NeverHeardOfError": "harness_error",
    }
    for number, name in enumerate(raised):
        trial = tmp_path / f"job/task{number}__x"
        for step in ("write", "review"):
            write_trial(trial / "steps" / step, {"source": "agent", "message": step})
        last = {"step_name": "review", "exception_info": name and {"exception_type": name}}
        write(trial / "result.json", {"step_results": [{"step_name": "write"}, last]})
    valuegym.import_run(tmp_path / "job", out=out)
    assert endings(out) == [(f"task{number}", ending) for number, ending in enumerate(raised.values())]
    assert [step.text for step in trajectory(out).steps] == ["Hm.", "write", "Hm.", "review"]


def test_a_resumed_step_of_harbors_does_not_count_twice(tmp_path, out):
    steps = tmp_path / "task__x/steps"
    write_trial(steps / "a")
    write_trial(steps / "b", {"source": "user", "message": "More."}, {"source": "agent", "message": "Done."})
    valuegym.import_run(steps / "b/agent/trajectory.json", out=out)
    assert endings(out) == [("task", "finished")] and [step.text for step in trajectory(out).steps] == ["Hm.", "Done."]
