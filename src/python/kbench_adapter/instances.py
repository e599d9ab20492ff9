"""Builds models with the run's parameter values, on the case's device and in its dtype."""

from pathlib import Path
from typing import Any

from kbench_adapter.case import Case, get_torch_dtype
from kbench_adapter.loading import import_file
from kbench_adapter.models import (
    KERNELBENCH_SEED,
    construct_model,
    convert_model,
    make_converter,
    promote_to_fp64,
)
from kbench_adapter.parameters import ModelParameters
from kbench_adapter.state import StateSnapshot


class ModelInstance:
    def __init__(self, model: Any, case: Case, is_fp64: bool) -> None:
        if not case.model["training"] and not case.follows_suite:
            model.eval()
        type_name = case.model["cast"]
        convert = make_converter(case.device, get_torch_dtype(type_name) if type_name else None)
        self.model = convert_model(
            model, (lambda tensor: promote_to_fp64(convert(tensor))) if is_fp64 else convert
        )
        self.state = StateSnapshot(self.model, case.model["state"])


class ModelFactory:
    """Builds the problem's model, or a solution's, for one case."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.problem = import_file(Path(case.model["problem"]), "kbench_problem", case.constants)
        # KernelBench's check uses the parameter values that the constructor sets.
        self.parameters = (
            None
            if case.follows_suite
            else ModelParameters(self.problem, case.parameter_seed, case.altered_parameter)
        )

    def build(self, solution_class: Any = None, is_fp64: bool = False) -> ModelInstance:
        if self.parameters is None:
            model = construct_model(
                solution_class or self.problem.Model, self.problem, KERNELBENCH_SEED
            )
        elif solution_class is None:
            model = self.parameters.build_problem_model()
        else:
            model = self.parameters.build_solution_model(solution_class)
        return ModelInstance(model, self.case, is_fp64)
