"""The user's rules as lines of a briefing."""

from collections.abc import Iterator

from rbank.distill.notes import Line
from rbank.text.rules.constraints import BARE_ORDER, is_order
from rbank.text.rules.find import find_rules
from rbank.text.rules.signs import has
from rbank.text.words import lowered, own_words

PLAIN_ORDERS = ("never", "always", "do not", "don't", "must")


def rules_in(text: str) -> Iterator[str]:
    """Each rule as a whole sentence, word for word."""
    return (rule.sentence for rule in find_rules(text))


def has_plain_order(text: str) -> bool:
    """A cheap test that misses the rarer wordings."""
    text = lowered(text)
    return any(order in text for order in PLAIN_ORDERS)


def rule_line(rule: str) -> Line:
    """An order outranks a wish."""
    words = own_words(rule.replace("**", ""))
    lead_in = words.partition(":")[0]
    return Line(rule, 0 if is_order(words) or has(BARE_ORDER, lead_in) else 1)
