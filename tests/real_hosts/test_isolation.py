import socket

import pytest

from tests.real_hosts.hosts import claude_code
from tests.real_hosts.server import ScriptedModel
from tests.real_hosts.user import User


def test_nothing_is_run_while_there_is_a_network(monkeypatch, tmp_path):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with ScriptedModel(claude_code.WIRE) as model, pytest.raises(RuntimeError, match="eth0"):
        User(claude_code, model, tmp_path / "packages", tmp_path)
