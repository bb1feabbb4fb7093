"""How a project's hooks stand under each host that is set up."""

from datetime import datetime
from typing import Any, NamedTuple

from rbank.hosts import health
from rbank.hosts.hosts import CODEX, HOSTS, Host
from rbank.system.projects import Project
from rbank.text.times import stamp


class HostStatus(NamedTuple):
    host: Host
    # Why some of its hooks will not run.
    problems: list[health.Problem]
    # By the host's name for each event. None if its hook has never fired in this project.
    last_fired: dict[str, datetime | None]
    # Sessions that wait to be learned.
    waiting: int

    def to_json(self) -> dict[str, Any]:
        kinds = {problem.kind for problem in self.problems}
        # Only Codex asks for trust in hooks, and hooks that are missing or switched off hide its answer.
        trust_is_known = self.host is CODEX and kinds.isdisjoint({"missing", "disabled"})
        return {
            "host": self.host.name,
            "ok": not self.problems,
            "out_of_date": not kinds.isdisjoint({"out of date", "interpreter"}),
            "trusted": False if "untrusted" in kinds else trust_is_known or None,
            "problems": [problem._asdict() for problem in self.problems],
            "last_fired": {event: time and stamp(time) for event, time in self.last_fired.items()},
            "waiting": self.waiting,
        }


def host_statuses(project: Project) -> list[HostStatus]:
    return [
        HostStatus(
            host,
            health.problems(host, project),
            health.last_fired(host, project),
            health.sessions_waiting(host, project),
        )
        for name, host in HOSTS.items()
        if name in project.hosts()
    ]
