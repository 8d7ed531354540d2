"""One process at a time works in a folder, on a disk without `flock` too."""

import errno
import socket

import pytest

from analysis import files
from market import InputError

fcntl = pytest.importorskip("fcntl")


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK])
def no_flock(request, monkeypatch):
    def flock(*arguments):
        raise OSError(request.param, "no locks on this disk")

    monkeypatch.setattr(fcntl, "flock", flock)


def test_a_second_holder_is_refused_until_the_first_is_done(tmp_path, no_flock, monkeypatch):
    monkeypatch.setattr(files, "_LEASE_SECONDS", 0.6)
    with files.locked(tmp_path), pytest.raises(InputError, match="another Emptor process"):
        files.locked(tmp_path).__enter__()
    with files.locked(tmp_path):
        assert (tmp_path / ".lease").exists()


def test_the_lease_of_a_crashed_machine_is_taken_over(tmp_path, no_flock, monkeypatch):
    monkeypatch.setattr(files, "_LEASE_SECONDS", 0.6)
    lease = tmp_path / ".lease"
    with files.locked(tmp_path):
        left_behind = lease.read_text().replace(socket.gethostname(), "another-machine")
    assert "another-machine" in left_behind
    lease.write_text(left_behind)
    with files.locked(tmp_path):
        assert "another-machine" not in lease.read_text()
