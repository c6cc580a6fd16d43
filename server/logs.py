"""Logging without case data. An exception's message can quote a row, so only its type and traceback are logged."""

import logging
import traceback
from typing import Any


class RedactingFormatter(logging.Formatter):
    """A formatter that omits exception messages."""

    def formatException(self, exc_info: Any) -> str:  # noqa: N802
        """Return the traceback and the exception type of `exc_info`."""
        exception_type, _, exception_traceback = exc_info
        return "".join([*traceback.format_tb(exception_traceback), exception_type.__name__])


def configure_logging() -> None:
    """Log to standard error through `RedactingFormatter`, unless the root logger already has a handler."""
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("epicarta").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
