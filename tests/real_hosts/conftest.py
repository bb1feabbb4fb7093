import os
from pathlib import Path

import pytest

from tests.real_hosts.hosts import claude_code, codex, gemini
from tests.real_hosts.server import ScriptedModel
from tests.real_hosts.user import User

HOSTS_FOLDER = os.environ.get("RBANK_TEST_HOSTS")


@pytest.fixture(params=[claude_code, codex, gemini], ids=lambda host: host.NAME)
def host(request):
    if not HOSTS_FOLDER:
        pytest.skip("RBANK_TEST_HOSTS does not name the hosts' folder")
    return request.param


@pytest.fixture
def model(host):
    with ScriptedModel(host.WIRE) as model:
        yield model


@pytest.fixture
def user(host, model, tmp_path):
    user = User(host, model, Path(HOSTS_FOLDER, "node_modules"), tmp_path)
    yield user
    # A hook never fails aloud, so a failed test needs its log.
    for log in user.home.glob(".cache/rbank/logs/*"):
        print(log.read_text())
