"""What one event gives an agent, and the record of it. Which lessons those are is up to `recall`."""

from contextlib import suppress

from rbank.errors import RbankError
from rbank.hosts import backlog, notices
from rbank.hosts.failed_calls import Call
from rbank.hosts.log import log_fault
from rbank.hosts.rules_files import LoadedRules
from rbank.hosts.session import GIVEN, GREETED, SEEN, WARNED, Session
from rbank.inject.block import BUDGET
from rbank.inject.holdout import draw
from rbank.inject.recall import Request, recall
from rbank.pool.items import StoredLesson
from rbank.pool.store import open_store
from rbank.retrieve.retriever import Retriever
from rbank.text.bare_reply import is_bare_reply
from rbank.text.memory_tag import opening_tag
from rbank.transcripts.requests import request_text


class Giving:
    """Add each part, then read `text` and `notice`."""

    def __init__(self, session: Session) -> None:
        self.text = ""
        self.retriever = Retriever(session.stores())
        self._session = session
        self._rules = LoadedRules(session)
        self._lessons: list[StoredLesson] = []

    def add_briefing(self) -> None:
        # A subagent's events may name its parent's transcript.
        if not self._session.choices.compact or self._session.agent:
            return
        from rbank.hosts import compaction

        try:
            self.text += compaction.give_back(self._session)
        except (RbankError, OSError) as fault:
            # It must not cost the standing lessons.
            log_fault(fault)

    def add_standing(self) -> None:
        self._give(Request(standing=True, invite=self._invites_notes, loaded=self._rules.hold))
        with suppress(OSError):
            self._session.remember(GREETED, True)

    def add_for_prompt(self, prompt: str) -> None:
        """Its task's lessons, and any standing lesson that is new."""
        task = request_text(prompt)
        is_hosts_notice = bool(prompt) and not task
        if is_hosts_notice or not self._session.choices.inject:
            return
        if is_bare_reply(task):
            task = ""
        if task and self.retriever.needs_long_build():
            backlog.start_worker(self._session)
            task = ""
        seen = set(self._session.listed(SEEN))
        self._give(Request(query=task, k=self._session.choices.k, seen=seen, loaded=self._rules.hold))

    def add_for_error(self, call: Call) -> None:
        """Even a lesson that the agent had at the start, or has in a rules file: it evidently needs it."""
        if not call.has_failed():
            return
        seen = {*self._session.listed(WARNED), *(lesson.key for lesson in self._lessons)}
        request = Request(error=call.output, command=call.command or None, tool=call.tool, seen=seen)
        self._session.add_to(WARNED, self._give(request))

    def notice(self, *, with_news: bool = False) -> str:
        """The line for the person. The news is what was learned since they last had any."""
        news = notices.take_news(self._session) if with_news else []
        return notices.line(self._session, self._lessons, news, self.retriever)

    def check_pools(self) -> None:
        """Raises RbankError if a pool cannot be read, or the one to learn into cannot be written."""
        # A pool that has its trigger index was read without fault, and need not be read again.
        self.retriever.sync_triggers()
        if self._session.choices.learn:
            open_store(self._session.writes).check_writable()

    @property
    def _invites_notes(self) -> bool:
        return self._session.choices.learn and self._session.choices.notes

    def _give(self, request: Request) -> list[str]:
        """Returns the keys of the lessons that it gave or withheld."""
        session = self._session
        if not session.choices.inject:
            return []
        request = request._replace(
            budget=min(BUDGET, session.host.limit - len(self.text)),
            every_project=True,
            show_keys=self._invites_notes,
            # One draw for the whole session, its subagents included: it is one run of the experiment.
            holdout=draw(session.choices.holdout, "", seed=session.name),
        )
        result = recall(self.retriever, request)
        self.text += result.text
        self._lessons += result.used
        if keys := [lesson.key for lesson in result.used + result.withheld]:
            session.add_to(SEEN, keys)
            session.add_to(GIVEN, [opening_tag(result.marker)])
        return keys
