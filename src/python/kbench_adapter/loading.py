"""Imports a Python file, or builds and imports a PyTorch extension."""

import ast
import contextlib
import fcntl
import importlib.machinery
import importlib.util
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kbench_adapter.constants import Number, override_constants


@contextlib.contextmanager
def acquire_build_lock(cache_directory: Path) -> Iterator[None]:
    """Serializes builds, and removes the lock files that a killed PyTorch build left behind."""
    with open(cache_directory / "building", "w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        for stale_lock in cache_directory.glob("extensions/**/lock"):
            stale_lock.unlink()
        yield


def import_file(path: Path, name: str, overrides: dict[str, list[Number]]) -> Any:
    """Imports `path` with the constants in `overrides` replaced."""
    # The directory is searched last, so that a file called triton.py still imports Triton.
    sys.path.append(str(path.parent))
    # An explicit loader accepts any file extension.
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    tree = ast.parse(path.read_bytes(), path)
    if overrides:
        override_constants(tree, overrides)
    exec(compile(tree, path, "exec"), vars(module))
    return module


def build_extension(build_spec: dict[str, Any]) -> Any:
    from torch.utils import cpp_extension

    source_text = Path(build_spec["sources"][0]).read_text(errors="replace")
    name_match = re.search(r"PYBIND11_MODULE\s*\(\s*(?!TORCH_EXTENSION_NAME)(\w+)", source_text)
    has_cuda_source = any(source.endswith(".cu") for source in build_spec["sources"])
    common_flags = ["-O3", *(f"-D{define}" for define in build_spec["defines"])]
    libraries = build_spec["libraries"] + (
        ["cublas", "cublasLt"] if "cublas" in source_text else []
    )
    return cpp_extension.load(
        name_match[1] if name_match else "kbench_extension",
        build_spec["sources"],
        extra_cflags=common_flags if has_cuda_source else common_flags + build_spec["flags"],
        extra_cuda_cflags=[*common_flags, "-lineinfo", *build_spec["flags"]],
        extra_include_paths=build_spec["include_directories"],
        extra_ldflags=[
            f"-L{directory} -Wl,-rpath,{directory}"
            for directory in build_spec["library_directories"]
        ]
        + [f"-l{library}" for library in libraries],
    )


def load_variant_module(build_spec: dict[str, Any], overrides: dict[str, list[Number]]) -> Any:
    source = Path(build_spec["sources"][0])
    if source.suffix.lower() == ".py":
        return import_file(source, "kbench_variant", overrides)
    return build_extension(build_spec)
