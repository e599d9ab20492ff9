"""Prints this interpreter's paths and PyTorch version as JSON, without importing PyTorch."""

import importlib.util
import json
import os
import runpy
import sys


def main() -> None:
    del sys.path[0]  # The first entry is this file's directory.
    torch_spec = importlib.util.find_spec("torch")
    version_variables = {}
    if torch_spec and torch_spec.origin:
        version_variables = runpy.run_path(
            os.path.join(os.path.dirname(torch_spec.origin), "version.py")
        )
    description = {
        "program": sys.executable,
        "prefixes": [sys.prefix, sys.base_prefix],
        "sys_path": sys.path,
        "torch_version": version_variables.get("__version__", ""),
        "torch_has_cuda": bool(version_variables.get("cuda")),
    }
    print(json.dumps(description))


if __name__ == "__main__":
    main()
