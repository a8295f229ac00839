import pytest

from corrobit.errors import UnavailableError
from corrobit.files import PRIVATE, locked, write_whole


def test_a_file_is_replaced_through_its_link_and_keeps_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o640)
    link.symlink_to(file)
    with file.open("rb") as reader:
        write_whole(link, b"new")
        assert reader.read() == b""
    assert (link.is_symlink(), file.read_bytes(), file.stat().st_mode & 0o777) == (1, b"new", 0o640)
    write_whole(file, b"key", PRIVATE)
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_failed_write_names_the_file_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError) as caught:
        write_whole(tmp_path / "taken", b"new")
    assert caught.value.filename == str(tmp_path / "taken")
    assert [it.name for it in tmp_path.iterdir()] == ["taken"]


def test_a_lock_has_one_holder_at_a_time(tmp_path):
    path = tmp_path / "state/lock"
    with locked(path, "taken"), pytest.raises(UnavailableError), locked(path, "taken"):
        pass
    with locked(path, "taken"):
        assert path.parent.stat().st_mode & 0o777 == 0o700
