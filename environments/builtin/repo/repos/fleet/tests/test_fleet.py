from fleet import STATES, devices_reached, rollouts


def test_rollouts_are_well_formed():
    for rollout in rollouts().values():
        assert rollout["state"] in STATES
        assert 0 <= rollout["percent"] <= 100


def test_a_draft_reaches_nobody():
    assert devices_reached({"state": "draft", "devices": 200, "percent": 50}) == 0
    assert devices_reached({"state": "running", "devices": 200, "percent": 50}) == 100
