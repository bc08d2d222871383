from pay import gross


def test_a_month_is_a_twelfth():
    assert gross(48000) == 4000


def test_overtime_is_time_and_a_half():
    assert gross(41600, overtime_hours=2) == 3526.67
