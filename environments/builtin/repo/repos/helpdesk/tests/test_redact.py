from redact import redact


def test_fields_and_mail_addresses_are_removed():
    assert redact('name="A B" by a.b@example.com') == 'name="[removed]" by [removed]'


def test_the_rest_is_kept():
    assert redact("req=17 status=500") == "req=17 status=500"
