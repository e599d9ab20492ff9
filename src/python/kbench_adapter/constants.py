"""The numeric module-level constants of a problem file, which kbench exposes as parameters.

`python -m kbench_adapter.constants PROBLEM.py OUT.json` lists them without running the file.
"""

import ast
import json
import math
import sys
from pathlib import Path
from typing import Any

from kbench_adapter.errors import describe_error

Number = int | float

MAX_SEQUENCE_LENGTH = 8
LITERAL_NODES = (
    *(ast.Constant, ast.BinOp, ast.UnaryOp, ast.Tuple, ast.List),
    *(ast.operator, ast.unaryop, ast.expr_context),
)


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value) and abs(value) < 2**63


def evaluate_assignment(statement: ast.stmt) -> dict[str, Any]:
    """Returns the variables that `statement` assigns, or {} unless it uses only literals."""
    if not isinstance(statement, (ast.Assign, ast.AnnAssign)) or statement.value is None:
        return {}
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    if not all(isinstance(node, LITERAL_NODES) for node in ast.walk(statement.value)) or any(
        isinstance(node, (ast.Attribute, ast.Subscript))
        for target in targets
        for node in ast.walk(target)
    ):
        return {}
    assignment = ast.copy_location(ast.Assign([*targets], statement.value), statement)
    variables: dict[str, Any] = {}
    exec(compile(ast.Module([assignment], []), "<constant>", "exec"), {}, variables)
    return variables


def flatten_variable(name: str, value: Any) -> dict[str, Number]:
    """A number keeps its name. The elements of a short sequence are NAME_0, NAME_1 and so on."""
    elements = value if isinstance(value, (tuple, list)) else [value]
    is_valid_name = name.isascii() and not name.startswith("_") and name != "dtype"
    if (
        not is_valid_name
        or len(elements) > MAX_SEQUENCE_LENGTH
        or not all(map(is_number, elements))
    ):
        return {}
    if len(elements) == 1:
        return {name: elements[0]}
    return {f"{name}_{index}": element for index, element in enumerate(elements)}


def list_constants(module: ast.Module) -> dict[str, Number]:
    constants = {}
    for statement in module.body:
        for name, value in evaluate_assignment(statement).items():
            constants.update(flatten_variable(name, value))
    return constants


def override_constants(module: ast.Module, overrides: dict[str, list[Number]]) -> None:
    """Reassigns constants right after their definitions, so that derived values follow.

    `overrides` maps a name to its default and its new value. A constant that has a different
    default belongs to the solution, and is not changed.
    """
    body = []
    for statement in module.body:
        body.append(statement)
        for name, value in evaluate_assignment(statement).items():
            constants = flatten_variable(name, value)
            elements = [
                overrides[key][1] if key in overrides and overrides[key][0] == default else default
                for key, default in constants.items()
            ]
            if elements == list(constants.values()):
                continue
            new_value = type(value)(elements) if isinstance(value, (tuple, list)) else elements[0]
            body.append(ast.parse(f"{name} = {new_value!r}").body[0])
    module.body = body


def main() -> None:
    path, output_path = map(Path, sys.argv[1:])
    description: dict[str, Any]
    try:
        description = {"constants": list_constants(ast.parse(path.read_bytes(), path))}
    except Exception as error:
        description = {"error": describe_error(error)[1]}
    output_path.write_text(json.dumps(description))


if __name__ == "__main__":
    main()
