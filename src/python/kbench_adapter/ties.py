"""Finds the valid output of a model with decisions that is nearest to a solution's output."""

from collections.abc import Callable

import torch

from kbench_adapter.decisions import (
    FP64_NOISE,
    SELECTION_FUNCTIONS,
    Decision,
    DecisionReplay,
)

# An element that depends on several ties may differ by this multiple of the RMS effect of changing
# all of them.
MIXED_TIES_FACTOR = 5

# This function runs the model in fp64 under a replay, and returns its outputs.
RunFp64 = Callable[[DecisionReplay], list[torch.Tensor]]


def adopt_valid_indices(
    decision: Decision, flat_indices: torch.Tensor, candidate: torch.Tensor
) -> None:
    """Replaces the indices of `decision` at `flat_indices` by the valid ones of `candidate`.

    An index is valid if it selects a value within the margin of the expected one, and if no index
    occurs twice in its row.
    """
    assert decision.fp64_input is not None
    decision.is_resolved = True
    if decision.is_stable and not decision.relative_margin:
        return
    values = decision.fp64_input.flatten() if decision.dim is None else decision.fp64_input
    dim = 0 if decision.dim is None else decision.dim
    shape = list(values.shape)
    shape[dim] = -1
    expected = decision.result.reshape(shape)
    # The elements that do not appear in the output get distinct negative indices.
    proposed = -1 - torch.arange(expected.numel(), device=expected.device)
    proposed[flat_indices.flatten()] = candidate.flatten().long()
    proposed = proposed.view(expected.shape)

    clamped = proposed.clamp(0, values.shape[dim] - 1)
    selected_values, expected_values = values.gather(dim, clamped), values.gather(dim, expected)
    margin = decision.compute_margin(values).gather(dim, expected)
    is_valid = (clamped == proposed) & (
        (selected_values == expected_values)
        | ((selected_values - expected_values).abs() <= 2 * margin)
    )
    is_valid &= (proposed.sort(dim).values.diff(dim=dim) != 0).all(dim, keepdim=True)
    decision.result = torch.where(is_valid, proposed, expected).view(decision.result.shape)


def clamp_to_alternatives(
    candidate: torch.Tensor,
    expected: torch.Tensor,
    alternatives: list[torch.Tensor],
    changed_count: int,
    has_selection: bool,
) -> torch.Tensor:
    """Clamps `candidate` to the range that `expected` and its `alternatives` span."""
    first, second = alternatives
    if has_selection and not expected.is_floating_point():
        # An index between two valid ones is not valid.
        return torch.where((candidate == first) | (candidate == second), candidate, expected)
    low = torch.minimum(expected, torch.minimum(first, second))
    high = torch.maximum(expected, torch.maximum(first, second))
    if not expected.is_floating_point():
        return candidate.clamp(low, high)
    spread = (high - low).nan_to_num(0, 0)
    is_affected = spread > expected.abs() * FP64_NOISE
    if int(is_affected.sum()) > changed_count:
        # The effects of several ties may cancel in both alternatives, but not in the solution.
        width = MIXED_TIES_FACTOR * spread[is_affected].square().mean().sqrt()
        low, high = low - width, high + width
    return torch.where(
        is_affected & candidate.isfinite(), candidate.double().clamp(low, high), expected
    )


def find_nearest_valid_outputs(
    run_fp64: RunFp64, decisions: list[Decision], candidates: list[torch.Tensor]
) -> list[torch.Tensor]:
    replay = DecisionReplay(decisions)
    expected_outputs = run_fp64(replay)
    for expected, candidate in zip(expected_outputs, candidates, strict=True):
        if id(expected) in replay.index_tensors:
            _, decision, flat_indices = replay.index_tensors[id(expected)]
            adopt_valid_indices(decision, flat_indices, candidate)
    unresolved_decisions = [decision for decision in decisions if not decision.is_resolved]
    if len(unresolved_decisions) < len(decisions):
        expected_outputs = run_fp64(DecisionReplay(decisions))
    if not unresolved_decisions:
        return expected_outputs
    replays = [DecisionReplay(decisions, direction) for direction in (1, -1)]
    alternatives = [run_fp64(replay) for replay in replays]
    changed_count = sum(replay.changed_count for replay in replays)
    has_selection = any(decision.name in SELECTION_FUNCTIONS for decision in unresolved_decisions)
    return [
        clamp_to_alternatives(
            candidate.view(expected.shape), expected, alternative_pair, changed_count, has_selection
        )
        for candidate, expected, *alternative_pair in zip(
            candidates, expected_outputs, *alternatives, strict=True
        )
    ]
