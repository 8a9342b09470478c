import pytest

from compactlab.store import open_store


@pytest.fixture
def store():
    return open_store()
