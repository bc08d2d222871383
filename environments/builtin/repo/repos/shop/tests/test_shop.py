import sqlite3

import migrate
from basket import amount_due


def test_migrations_apply_to_an_empty_database():
    db = sqlite3.connect(":memory:")
    migrate.apply(db)
    assert migrate.pending(db) == []


def test_delivery_is_free_from_thirty():
    assert amount_due([1000]) == 1395
    assert amount_due([1000, 2000]) == 3000
