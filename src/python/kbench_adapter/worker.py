"""Binds the C interface of the worker's request loop: src/worker/serve.hpp and kbench/abi.hpp."""

import contextlib
import ctypes
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from kbench_adapter.errors import describe_error


class Argument(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("integer", ctypes.c_longlong),
        ("real", ctypes.c_double),
    ]


EntryFunction = ctypes.CFUNCTYPE(None, ctypes.POINTER(Argument))


class Entry(ctypes.Structure):
    _fields_ = [("count", ctypes.c_int), ("parameters", ctypes.c_void_p), ("call", EntryFunction)]


FindEntryFunction = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.POINTER(Entry))


class Callee(Protocol):
    def set_up(self, context: dict[str, Any]) -> None: ...

    def reset(self, arguments: Any) -> None: ...

    def call(self, arguments: Any) -> None: ...


class Worker:
    def __init__(self) -> None:
        path = Path(__file__).parents[2] / "libkbench_worker.so"
        self.library = ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)

    @contextlib.contextmanager
    def create_context_async(self, device_ordinal: int) -> Iterator[None]:
        """Creates the CUDA context in another thread while the `with` block runs.

        An error is ignored here, because the request loop fails in the same way and reports it.
        """
        with ThreadPoolExecutor() as pool:
            if device_ordinal >= 0:
                pool.submit(self.library.cudaSetDevice, device_ordinal)
            yield

    def wrap_callback(self, function: Callable[[Any], None]) -> Any:
        """Returns `function` as a C callback that reports exceptions through kbench_fail."""

        def callback(arguments: Any) -> None:
            try:
                function(arguments)
            except BaseException as error:
                self.library.kbench_fail(
                    *(text.encode(errors="replace") for text in describe_error(error))
                )

        return EntryFunction(callback)

    def serve(self, device_ordinal: int, is_under_tool: bool, callee: Callee) -> None:
        call = self.wrap_callback(callee.call)
        hooks = {
            b"kbench_reset": self.wrap_callback(callee.reset),
            b"kbench_setup": self.wrap_callback(
                lambda arguments: callee.set_up(json.loads(ctypes.string_at(arguments[0].data)))
            ),
        }
        if fill_free_memory := getattr(callee, "fill_free_memory", None):
            hooks[b"kbench_fill"] = self.wrap_callback(
                lambda arguments: fill_free_memory(arguments[0].integer)
            )

        def find_entry(_module: bytes, name: bytes, entry: Any) -> None:
            entry[0].call = hooks.get(name, call)

        self.library.kbench_serve(
            device_ordinal, ctypes.c_bool(is_under_tool), FindEntryFunction(find_entry)
        )
