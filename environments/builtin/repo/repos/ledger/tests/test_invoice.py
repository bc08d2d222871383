from ledger.invoice import total


def test_each_line_is_taxed_in_its_band():
    assert total([(1000, "standard"), (1000, "reduced"), (1000, "zero")]) == 3250


def test_half_a_cent_rounds_up():
    assert total([(10, "reduced")]) == 11
