from plan import monthly, resources


def test_every_resource_has_a_kind_and_a_price():
    for resource in resources().values():
        assert resource["kind"] and monthly(resource) >= 0


def test_each_zone_is_paid_for():
    assert monthly({"dollars_each": 10, "count": 3, "zones": 2}) == 60
