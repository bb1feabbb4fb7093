"""Takes a customer's details out of what a run's episode keeps of its failures."""

from msgspec.structs import replace

from rbank.obstacles.record import WITHOUT, Meeting, Remedy
from rbank.transcripts.customer import Customer
from rbank.transcripts.failure import BLANK


def hidden(meeting: Meeting, customer: Customer) -> Meeting:
    remedies = (_hidden_remedy(remedy, customer) for remedy in meeting.remedies)
    return replace(
        meeting,
        obstacle=customer.hide(meeting.obstacle),
        error=customer.hide(meeting.error),
        call=customer.hide(meeting.call),
        tried=customer.hide(meeting.tried),
        remedies=[remedy for remedy in remedies if remedy],
    )


def _hidden_remedy(remedy: Remedy, customer: Customer) -> Remedy | None:
    """None if all that it changed was one detail for another, which is no use with the next customer."""
    keys = [customer.hide(key) for key in remedy.keys]
    general = [key for key in keys if key.removeprefix(WITHOUT).strip("\"'") != BLANK]
    if keys and not general:
        return None
    return replace(remedy, keys=general, advice=customer.hide(remedy.advice))
