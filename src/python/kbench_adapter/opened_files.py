"""Logs the files that user code opens, so that the judge can add them to the fingerprint."""

import importlib.util
import os
import sys
from typing import Any


def log_opened_files(log_path: str) -> None:
    """Appends each path to `log_path` without buffering, so that the log survives a crash."""
    log_fd = os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    ignored_prefixes = (f"{sys.prefix}/lib", f"{sys.base_prefix}/lib", os.getcwd())
    logged_paths: set[str] = set()

    def handle_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "import", "ctypes.dlopen"):
            return
        target = arguments[event == "import"]  # Only the import of an extension names a file.
        if not isinstance(target, (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(target))
        if os.path.basename(os.path.dirname(path)) == "__pycache__" and path.endswith(".pyc"):
            path = importlib.util.source_from_cache(path)
        if not path.startswith(ignored_prefixes) and path not in logged_paths:
            logged_paths.add(path)
            os.write(log_fd, os.fsencode(path) + b"\n")

    sys.addaudithook(handle_event)
