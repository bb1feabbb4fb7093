"""What the hooks keep of past sessions."""

import os
import time

from rbank.hosts.session import DAY, KEEP_DAYS, clear_old_sessions
from rbank.system.folders import cache_folder


def aged(name, days):
    path = cache_folder("sessions") / name
    path.touch()
    os.utime(path, (time.time() - days * DAY,) * 2)
    return path


def test_old_sessions_are_cleared_once_a_day():
    old, recent = aged("old.seen", KEEP_DAYS + 1), aged("recent.seen", KEEP_DAYS - 1)
    clear_old_sessions()
    assert (old.exists(), recent.exists()) == (False, True)
    aged("old.seen", KEEP_DAYS + 1)
    clear_old_sessions()
    assert old.exists()
    aged("cleared", 2)
    clear_old_sessions()
    assert not old.exists()
