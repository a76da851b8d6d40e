import pytest

from leastwise.tables.files import chunks, kinds, source


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    """Stream any file over 2 kB, in chunks of 4 kB."""
    monkeypatch.setattr(source, "KEPT_BYTES", 2000)
    monkeypatch.setattr(kinds, "KEPT_BYTES", 2000)
    monkeypatch.setattr(kinds, "_SAMPLE_BYTES", (2000,))
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 4000)
