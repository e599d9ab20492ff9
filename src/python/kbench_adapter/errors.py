"""Converts an exception to the `cause` and `reason` fields of a result."""

import re
import sys
import traceback
from pathlib import Path

MAX_FRAME_COUNT = 3
MAX_LINE_COUNT = 12
MAX_MESSAGE_LENGTH = 1200


class ValidationError(Exception):
    """User code violates its interface. `cause` is one of the codes in docs/checking.md."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


def truncate_message(text: str) -> str:
    """Keeps the first line of `text`, which names the error, and the last, which give its cause."""
    lines = text.strip().splitlines()
    if len(lines) > MAX_LINE_COUNT:
        lines[1 : 1 - MAX_LINE_COUNT] = ["..."]
    return "\n".join(lines)[:MAX_MESSAGE_LENGTH]


def describe_error(error: BaseException) -> tuple[str, str]:
    """Returns the cause and the reason, which lists the innermost stack frames in user code."""
    if isinstance(error, ValidationError):
        return error.cause, str(error)
    message = "".join(traceback.format_exception_only(type(error), error))
    if isinstance(error, SyntaxError):
        # Python prints the summary last, but a table shows only the first line of a reason.
        *location, summary = message.strip("\n").splitlines()
        message = "\n".join([summary, *location])
    if "Error building extension" in message:
        first_error = re.search(r"^.*\berror( #\S+)?:", message, re.MULTILINE)
        lines = message[first_error.start() if first_error else 0 :].splitlines()
        return "compile", truncate_message(
            "\n".join(lines[:MAX_LINE_COUNT] if first_error else lines)
        )

    library_prefixes = (
        str(Path(__file__).parent),
        f"{sys.prefix}/lib",
        f"{sys.base_prefix}/lib",
        "<",
    )
    frames = [
        f"  at {Path(frame.filename).name}:{frame.lineno} in {frame.name}: {frame.line}"
        for frame in reversed(traceback.extract_tb(error.__traceback__))
        if not frame.filename.startswith(library_prefixes)
    ]
    cause = "compile" if isinstance(error, SyntaxError) else "exception"
    return cause, "\n".join([truncate_message(message), *frames[:MAX_FRAME_COUNT]])
