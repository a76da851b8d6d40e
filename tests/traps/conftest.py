import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """Relative paths keep a test's name out of the messages that it searches."""
    monkeypatch.chdir(tmp_path)
