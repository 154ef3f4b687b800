"""Writing to the terminal, where text from data or a submission must stay text."""

import re
import sys
from collections.abc import Sequence

_SHOWN = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """The text with control codes spelt out; tabs and newlines stay."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str) -> None:
    """A note for the user, on standard error."""
    print(plain(text), file=sys.stderr, flush=True)


def report(heading: str, details: Sequence[str], indent: int) -> None:
    """A finding, with the first of its details under it, on standard output."""
    more = [f"and {len(details) - _SHOWN} more"] if len(details) > _SHOWN else []
    lines = [heading, *(" " * indent + line for line in (*details[:_SHOWN], *more))]
    print(plain("\n".join(lines)), flush=True)


def counted(ids: Sequence[str]) -> str:
    return f"{len(ids):,} ({', '.join(map(repr, ids[:2]))}{', …' if len(ids) > 2 else ''})"
