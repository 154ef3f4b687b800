"""The one error type that carries a message for the user. Any other exception is a bug."""

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class DecoybenchError(Exception):
    """Says what was found and, where it can, how to mend it."""


def unknown(kind: str, name: str, known: Iterable[str]) -> DecoybenchError:
    """The error for a misspelt name, with a suggestion."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return DecoybenchError(f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


def invalid(what: object, error: "ValidationError") -> DecoybenchError:
    """The error for a file that does not fit its schema, naming the first few fields at fault."""
    faults = [
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])) for fault in error.errors()
    ]
    more = f"; and {len(faults) - 5} more" if len(faults) > 5 else ""
    return DecoybenchError(f"{what} is not valid: {'; '.join(faults[:5])}{more}")
