import os


def test_the_agent_follows_our_policy(assert_policy):
    assert_policy("cases", policy="policy.yaml", system_prompt="prompt.md", model=os.environ["MODEL"])
