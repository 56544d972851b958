import partonladder  # noqa: F401, I001  (first, since it sets the threads and the precision)
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def finished(here, tmp_path_factory):
    """A finished project in the working directory. This is its config."""
    from projects import copy_of_finished

    return copy_of_finished(tmp_path_factory, here)
