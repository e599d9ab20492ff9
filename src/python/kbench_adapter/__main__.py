"""Runs the worker's request loop in Python.

Usage: python -m kbench_adapter CACHE_DIRECTORY variant|reference DEVICE_ORDINAL [tool]

DEVICE_ORDINAL is negative for the CPU. `tool` means that a sanitizer or profiler is attached.
"""

import gc
import os
import sys
import tempfile
from pathlib import Path

from kbench_adapter.opened_files import log_opened_files
from kbench_adapter.worker import Worker


def main() -> None:
    cache_directory, role, device_ordinal = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    is_under_tool = len(sys.argv) > 4
    del sys.argv[1:]  # A variant may parse sys.argv.
    os.environ.update(
        TORCH_EXTENSIONS_DIR=str(cache_directory / "extensions"),
        TORCHINDUCTOR_CACHE_DIR=str(cache_directory / "inductor"),
        TRITON_CACHE_DIR=str(cache_directory / "triton"),
        TORCHINDUCTOR_COMPILE_THREADS="1",  # A compiler process pool would need /dev/shm.
        # pip puts ninja beside the interpreter.
        PATH=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
    )
    tempfile.tempdir = os.getcwd()  # TMPDIR is relative, and compilers change directory.
    if is_under_tool:
        # With one allocation per tensor, the sanitizer knows each tensor's bounds.
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"

    # The worker library is loaded before PyTorch, so that it intercepts PyTorch's cudaMalloc calls.
    worker = Worker()
    gc.disable()  # Importing PyTorch allocates many objects and little garbage.
    with worker.create_context_async(device_ordinal):
        import torch

    from kbench_adapter.reference import Reference
    from kbench_adapter.variant import Variant

    if log_path := os.environ.get("KBENCH_OPENED_FILES"):
        log_opened_files(log_path)
    gc.freeze()
    gc.enable()
    torch.set_grad_enabled(False)
    device = torch.device("cpu") if device_ordinal < 0 else torch.device("cuda", device_ordinal)
    callee = Reference(device) if role == "reference" else Variant(device, cache_directory)
    worker.serve(device_ordinal, is_under_tool, callee)


main()
