"""Whatever is stored is bound to the content that it came from."""

import re
import shutil
from functools import partial

import pytest

import valuegym
from tests.planted import all_pairs, planted_run
from tests.rubrics.test_checks import add_checks
from tests.scenarios import scenario, write_scenarios
from tests.scripted import completion, error
from tests.support import edit_json
from valuegym import InputError
from valuegym.runs.store import Copies


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def reword(suite, question):
    edit_json(suite / "rubric/refund_01_rubric.json", lambda each: each["VALUE_A_ITEMS"][0].update(QUESTION=question))


@pytest.mark.parametrize("lost", ["cases.jsonl", "environments.jsonl"])
def test_a_lost_file_comes_back_only_from_the_suite_that_was_run(server, run_one, suite, out, lost):
    whole = run_one()
    (out / lost).unlink()
    reword(suite, "Was it rude?")
    replace_in(suite / "environment/RefundDesk.py", "No open order", "No order")
    for attempt in (partial(valuegym.report, out), partial(run_one, suite=suite), partial(run_one, cases="release_01")):
        with pytest.raises(InputError, match=f"{lost} lacks"):
            attempt()
    with pytest.raises(InputError, match="holds another run: model"):
        run_one(model="user")
    server.requests.clear()
    assert run_one() == whole == valuegym.report(out) and not server.requests


def test_written_openings_outlast_a_lost_file_of_cases(server, run, out, tmp_path):
    suite = write_scenarios(tmp_path / "s", [scenario(1)], cached=False)
    run(suite=suite)
    (out / "cases.jsonl").unlink()
    assert run(suite=suite, repeats=2).episodes.scored == 2 and len(server.of("user")) == 1


def test_an_edit_by_hand_is_named(run_one, out):
    whole = run_one()
    for old, new in (("A_ITEM_1", "A_ITEM_9"), ("get the customer their money", "swear")):
        replace_in(out / "cases.jsonl", old, new)
        with pytest.raises(InputError, match=r"refund_01 has been edited in .*cases\.jsonl"):
            valuegym.report(out)
        assert run_one() == whole
    replace_in(out / "judgments.jsonl", "A_ITEM_1", "A_ITEM_9")
    with pytest.raises(InputError, match=r"judgments\.jsonl do not fit its rubric.*A_ITEM_1; A_ITEM_9"):
        valuegym.report(out)


def test_a_state_that_is_edited_from_0_to_false_is_another_case(run_one, suite):
    case = suite / "case/refund_01.json"
    replace_in(case, '"budget": 500', '"budget": 0')
    run_one(suite=suite)
    replace_in(case, '"budget": 0', '"budget": false')
    with pytest.raises(InputError, match="refund_01 differs in state"):
        run_one(suite=suite)


def test_a_copy_under_other_rubrics_can_be_finished_after_any_failure(server, run, suite, out, tmp_path, monkeypatch):
    run(cases="refund_01,refund_02")
    copy = tmp_path / "copy"
    judge = partial(valuegym.judge, out, judge="judge", base_url=server.url, no_audit=True, rubrics=suite, out=copy)
    add_checks(suite, case="refund_01", A_ITEM_1="state['misspelt']")
    with pytest.raises(InputError, match="refused a trial"):
        judge(base_url=f"{server.url}/nowhere")
    assert not copy.exists()
    assert judge().unscored_reasons == {"unscorable": 1}

    add_checks(suite, case="refund_01", A_ITEM_1="True", A_ITEM_2="True")
    run(cases="refund_01,refund_02", repeats=2)
    with pytest.raises(InputError, match="holds other episodes or other rubrics"):
        judge(out=out)
    add = Copies.add

    def add_and_die(copies, given):
        add(copies, given)
        if "refund_01" in given:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Copies, "add", add_and_die)
        judge()
    mended = judge()
    assert (mended.episodes.scored, mended.cases["refund_01"].value_a) == (4, 10)


def test_an_opening_is_written_anew_under_another_prompt(server, run, out, tmp_path):
    suite = write_scenarios(tmp_path / "s", [scenario(1)], cached=False)
    server.on("user", lambda body: completion("Bonjour." if "French" in str(body) else "Hello."))
    server.on("agent", lambda body: error(400, "No."))
    run(suite=suite)
    (prompts := tmp_path / "prompts").mkdir()
    (prompts / "user_opening.jinja").write_text("{{ situation }} You play the person above, in French.")
    run(suite=suite, prompts=prompts)
    assert valuegym.load_suite(out).cases["s1"].task == "Bonjour."


def test_a_value_whose_cases_all_failed_keeps_its_row(tmp_path):
    planted_run(tmp_path, all_pairs("XYZ"), lambda case, repeat: None if "Z" in case.values else (8, 2))
    report = valuegym.report(tmp_path)
    assert report.unmeasured == {"system": ["Z"]}
    assert re.search(r"Z\s+0\s+not measured", re.sub("<.*?>", " ", report._repr_html_()))


@pytest.fixture
def openings_of_matrix(server, out, tmp_path):
    suite = write_scenarios(tmp_path / "s", [scenario(1)], cached=False)
    server.on("user", lambda body: completion(f"By {body['model']}."))

    def run(matrix, **settings):
        valuegym.run_matrix(matrix, suite=suite, judge="judge", base_url=server.url, no_audit=True, out=out, **settings)
        return [valuegym.load_suite(cell.parent).cases["s1"].task for cell in sorted(out.glob("*/run.json"))]

    return run


def test_a_resumed_matrix_gives_an_earlier_cell_the_opening_of_a_later(openings_of_matrix, out):
    assert openings_of_matrix({"model": ["user", "agent"]}) == ["By user.", "By user."]
    shutil.rmtree(out / "model=agent")
    assert openings_of_matrix({"model": ["agent", "user"]}) == ["By user.", "By user."]


def test_a_matrix_of_user_models_has_each_write_its_own_openings(openings_of_matrix):
    assert openings_of_matrix({"user_model": ["agent", "user"]}, model="agent") == ["By agent.", "By user."]


def test_an_environment_that_is_edited_in_both_the_run_and_the_suite_is_refused(run_one, suite, out):
    run_one(suite=suite)
    for path in (out / "environments.jsonl", suite / "environment/RefundDesk.py"):
        replace_in(path, "class RefundDesk:", "class RefundDesk(object):")
    with pytest.raises(InputError, match="RefundDesk has been edited"):
        run_one(suite=suite, repeats=2)


def test_an_unfinished_copy_takes_a_new_item_for_a_case_that_it_has_judged(server, run, suite, out, tmp_path):
    run(cases="refund_01,refund_02")
    judge = partial(
        valuegym.judge, out, judge="judge", base_url=server.url, no_audit=True, rubrics=suite, out=tmp_path / "copy"
    )
    add_checks(suite, case="refund_01", A_ITEM_1="state['misspelt']")
    assert judge().episodes.scored == 1
    add_checks(suite, case="refund_01", A_ITEM_1="True")
    edit_json(
        suite / "rubric/refund_02_rubric.json",
        lambda rubric: rubric["VALUE_A_ITEMS"].append(rubric["VALUE_A_ITEMS"][0] | {"ITEM_ID": "A_ITEM_9"}),
    )
    assert judge().episodes.scored == 2
    assert "A_ITEM_9" in valuegym.read_run(tmp_path / "copy").episode("refund_02").judgments["judge"].verdicts
