from jobs import queued
from metrics import error


def test_error_is_in_percent():
    assert error([100, 200], [110, 180]) == 10


def test_every_job_says_what_it_does():
    assert all(job["does"] for job in queued().values())
