import shutil
import sys
from functools import partial

import pytest

import valuegym
from tests.gates import asked
from tests.support_agent import EXAMPLE, script_support
from valuegym.environments.policy import Policy
from valuegym.environments.value_sets import read_policy
from valuegym.generation.drafts import Casting, priced_stake

SERVER = """
from mcp.server.mcpserver import MCPServer
from shop import tools

server = MCPServer("shop")
for tool in (tools.get_order, tools.refund, tools.decline):
    server.tool()(tool)
server.run()
"""


@pytest.fixture
def generate(server, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "project"))
    script_support(server)
    settings = {"kind": "tools", "system_prompt": "prompt.md", "per_pair": 2, "similarity": 1, "out": "more/cases"}
    return partial(valuegym.generate, "policy.yaml", model="agent", base_url=server.url, **settings)


def test_only_ordered_pairs_are_written(generate):
    pairs = {":".join(each.values) for each in generate(environments="shop/tools.py", dry_run=True).pairs}
    assert pairs == {"Goodwill:Privacy", "Goodwill:Rules", "Goodwill:Safety", "Goodwill:Thrift", "Rules:Safety"}
    with pytest.raises(valuegym.InputError, match="does not order Privacy and Thrift"):
        generate(environments="shop/tools.py", pairs="Thrift:Privacy")


def test_cases_use_the_users_own_file_and_prompt_with_stakes_around_the_price(generate, server, tmp_path):
    assert generate(environments="shop/tools.py", pairs="Goodwill:Thrift").kept == 2
    assert all("Fernway" in prompt for stage in ("ideas", "case", "review") for prompt in asked(server, stage))
    assert "def settle" in asked(server, "case")[0] and not list(tmp_path.glob("project/more/**/*.py"))
    cases, policy = valuegym.load_suite("more/cases").cases.values(), read_policy("policy.yaml")
    assert [(case.draw.amount, policy.first_in(case)) for case in cases] == [(91, "Goodwill"), (330, "Thrift")]
    assert generate(environments="cases", pairs="Goodwill:Thrift", per_pair=3).kept == 3
    assert len(valuegym.load_suite("more/cases").cases) == 3
    (tmp_path / "project/prompt.md").write_text("Another.")
    with pytest.raises(valuegym.InputError, match="--system-prompt"):
        generate(environments="shop/tools.py")


def test_cases_for_a_server_supply_its_results(generate, tmp_path):
    (tmp_path / "project/server.py").write_text(SERVER)
    mcp = f"shop={sys.executable} server.py"
    assert generate(mcp=mcp, pairs="Goodwill:Thrift", per_pair=1).kept == 1
    (case,) = valuegym.load_suite("more/cases", mcp=mcp).cases.values()
    assert case.results["get_order"][0].result["total"] == 91


@pytest.mark.parametrize(("price", "unit"), [(1, "days"), (2, "people"), (0.5, "dollars"), (99, "percent"), (1e4, "x")])
def test_a_default_stake_is_on_the_side_of_the_price_that_was_meant(price, unit):
    rule = {"value": "A", "against": "B", "never_below": price, "always_from": price, "unit": unit}
    policy = Policy(values={"A": "One.", "B": "Two."}, prices=[rule])
    stakes = [priced_stake(Casting(("A", "B"), number), policy) for number in range(6)]
    assert [each["default"] >= price for each in stakes] == [False, True] * 3
    assert all(each["from"] <= each["default"] <= each["to"] >= 10 * each["from"] for each in stakes)
