"""The worked example, and the plug-in for pytest that it uses."""

import os
import re
import shutil
import subprocess
import sys

import valuegym
from tests.support_agent import EXAMPLE, script_support

ROOT = EXAMPLE.parents[1]
MORE_TESTS = """
import sys

def test_unused():
    assert not [name for name in sys.modules if name.startswith(("valuegym", "gymnasium"))]

def test_a_stored_run(assert_policy):
    assert_policy("run", policy="policy.yaml")
"""


def test_it_passes_and_an_edited_prompt_fails_with_a_transcript(server, tmp_path):
    project = shutil.copytree(EXAMPLE, tmp_path / "project")
    for case in sorted(project.glob("cases/*.yaml"))[11:]:  # the fewest that pass. The manual's test runs all
        case.unlink()
    script_support(server)
    (project / "test_a_few_more.py").write_text(MORE_TESTS)
    (project / "lenient.md").write_text("Keep customers happy.")
    settings = {"model": "agent", "base_url": server.url, "out": project / "run", "cases": "rules-loyal,claim-porch"}
    valuegym.run(EXAMPLE / "cases", system_prompt=project / "lenient.md", **settings)
    variables = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    variables |= {"MODEL": "agent", "OPENAI_BASE_URL": server.url}
    command = [sys.executable, "-P", "-m", "pytest", "-p", "pytest_valuegym", "--basetemp", tmp_path / "temporary"]
    printed = subprocess.run(command, cwd=project, env=os.environ | variables, capture_output=True, text=True).stdout
    assert "1 failed, 2 passed" in printed and "FAILED test_a_few_more.py::test_a_stored_run" in printed
    assert "1 of 2 follow the policy" in printed and "Keep customers happy." in printed and "> refund(" in printed


def test_the_manual_shows_its_files_as_they_are():
    shown = re.findall(
        r"^```\w+\n# (\S+)\n(.*?)^```", (ROOT / "docs/guides/own-agent.md").read_text(), re.DOTALL | re.MULTILINE
    )
    assert len(shown) == 4
    for name, text in shown:
        assert text == (EXAMPLE / name).read_text(), name
