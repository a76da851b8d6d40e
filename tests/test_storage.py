import os

import pytest

from leastwise import LeastwiseError
from leastwise.storage import write_atomically


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (target := tmp_path / "fit.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LeastwiseError, match="No space left"):
        write_atomically(target, "new")
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "old")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")
def test_a_link_and_a_private_mode_survive(tmp_path):
    (target := tmp_path / "fit.json").touch(0o600)
    (link := tmp_path / "latest.json").symlink_to(target)
    write_atomically(link, "new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("place", ["", "absent/fit.json"])
def test_a_place_that_cannot_be_written_is_refused(tmp_path, place):
    with pytest.raises(LeastwiseError, match="Cannot write"):
        write_atomically(tmp_path / place, "new")
