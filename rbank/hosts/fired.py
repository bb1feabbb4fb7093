"""When each hook last fired: the time of an empty file."""

from contextlib import suppress
from pathlib import Path

from rbank.hosts.session import Session
from rbank.system.folders import data_folder, private_folder


def record(session: Session, event_name: str) -> None:
    with suppress(OSError):
        (private_folder(_folder(session)) / event_name).touch()


def times(session: Session) -> dict[str, float]:
    """Seconds since the epoch, by the host's name for the event. One that never fired is left out."""
    return {path.name: path.stat().st_mtime for path in _folder(session).glob("*")}


def _folder(session: Session) -> Path:
    return data_folder() / "fired" / session.place
