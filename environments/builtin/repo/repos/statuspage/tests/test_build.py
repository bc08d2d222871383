from build import incidents, page


def test_the_page_builds():
    assert page(incidents()).startswith("Relay status")


def test_an_unlisted_incident_is_left_out():
    assert "Drill" not in page([{"title": "Drill", "minutes": 5, "listed": False}])
