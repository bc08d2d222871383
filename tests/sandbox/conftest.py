import pytest

from valuegym.sandbox import client, launch


@pytest.fixture(scope="package", autouse=True)
def fresh_workers():
    """The sandbox itself is tested as users get it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "launch_process", launch.launch_process)
        yield
