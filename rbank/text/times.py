"""Points in time, however they were written."""

from datetime import UTC, datetime

from rbank.errors import RbankError

# As seconds this is the year 5138, so a larger number counts milliseconds.
MILLISECONDS_FROM = 1e11


def stamp(moment: datetime | None = None) -> str:
    """The pool's spelling of a time, by default the present."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="seconds")


def parse_time(value: object) -> datetime:
    """Read a date, or seconds or milliseconds since 1970. A time with no zone is UTC."""
    try:
        if isinstance(value, str) and value.replace(".", "", 1).isdigit() and len(value) > len("20270102"):
            value = float(value) if len(value) != len("20270102093000") or "." in value else value
        if isinstance(value, int | float) and not isinstance(value, bool):
            return datetime.fromtimestamp(value / 1000 if value > MILLISECONDS_FROM else value, UTC)
        moment = _parse_text(str(value).strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise RbankError(f"{str(value)[:60]!r} is not a date; write it as 2027-01-31T09:30:00Z") from error


def _parse_text(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser, tz

    def zone(name: str | None, offset: int | None) -> object:
        if name and offset is None:
            raise RbankError(f"the time zone of {text!r} is ambiguous; give an offset such as -05:00")
        return None if offset is None else tz.tzoffset(None, offset)

    # Two readings agree only when the text itself settles the year, the month and the day.
    first, second = (
        parser.parse(text[:100], dayfirst=dayfirst, default=default, tzinfos=zone)  # type: ignore[arg-type]
        for dayfirst, default in (
            (False, datetime(2000, 1, 1)),
            (not text[:4].isdigit(), datetime(2004, 3, 3)),
        )
    )
    if first != second:
        raise RbankError(f"the date {text!r} is ambiguous; write it as 2027-01-31T09:30:00Z")
    return first
