"""Made-up episodes for the tests of `reflect`."""

import itertools
import json
from datetime import UTC, datetime, timedelta

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)
_ids = itertools.count()


def runs(successes, failures=0, *, hours_ago=None, **fields):
    """So many episodes with these fields. With `hours_ago` they are a minute apart, going back from then."""
    episodes = []
    for at, outcome in enumerate(["success"] * successes + ["failure"] * failures):
        episode = {"id": f"run-{next(_ids)}", "outcome": outcome, **fields}
        if hours_ago is not None:
            episode["occurred_at"] = (NOW - timedelta(hours=hours_ago, minutes=at)).isoformat()
        episodes.append(episode)
    return episodes


def lines(episodes):
    return "".join(json.dumps(episode) + "\n" for episode in episodes)


def report_on(rbank, episodes, *flags):
    result = rbank("reflect", "-", "--json", *flags, stdin=lines(episodes))
    assert result.code == 0, result.err
    return result.json


def named(findings, kind):
    return {finding["name"]: finding for finding in findings if finding["type"] == kind}
