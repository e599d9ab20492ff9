"""Finds which initializer of a solution corresponds to each initializer of the problem."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from kbench_adapter.initializers import Initializer

Pairs = Iterable[tuple[Initializer, Initializer]]

DIGEST_LENGTH = 8


def pair_by_name(
    problem_initializers: list[Initializer], solution_initializers: list[Initializer]
) -> Pairs:
    """Pairs equal names, but only if one side has all of the other's names.

    Otherwise, a name such as `layers.2` may refer to a different layer on each side.
    """
    problem_names = {initializer.name: initializer for initializer in problem_initializers}
    solution_names = {
        initializer.name: initializer for initializer in solution_initializers if initializer.name
    }
    common_names = problem_names.keys() & solution_names.keys()
    is_unambiguous = len(problem_names) == len(problem_initializers)
    if not is_unambiguous or len(common_names) < min(len(problem_names), len(solution_names)):
        return []
    return [(problem_names[name], solution_names[name]) for name in common_names]


def pair_by_order(
    problem_initializers: list[Initializer], solution_initializers: list[Initializer]
) -> Pairs:
    """Pairs by the numbers in the names if they order both sides, or else by creation order."""

    def get_numbers(initializer: Initializer) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", initializer.name)))

    problem_numbers = list(map(get_numbers, problem_initializers))
    solution_numbers = set(map(get_numbers, solution_initializers))
    if (
        problem_numbers == sorted(set(problem_numbers))
        and len(solution_numbers) == len(solution_initializers)
        and len(set(map(len, solution_numbers))) == 1
    ):
        solution_initializers = sorted(solution_initializers, key=get_numbers)
    return zip(problem_initializers, solution_initializers, strict=False)


def get_digest(initializer: Initializer) -> Hashable | None:
    """Returns equal keys for random fills from equal generator states, as KernelBench assumes."""
    if not initializer.is_random:
        return None
    first_values = initializer.value.flatten()[:DIGEST_LENGTH].tolist()
    return initializer.value.numel(), *(f"{value:.5g}" for value in first_values)


def get_category(initializer: Initializer, role: str) -> str:
    """Returns "mean" or "var" for a running statistic, and otherwise `role`.

    A constant that is not a parameter may be scratch memory, so only its name identifies it.
    """
    statistic = re.search("mean|var", initializer.local_name)
    if initializer.is_random or initializer.role == "parameter" or not statistic:
        return role
    return statistic[0]


def match_initializers(
    problem_initializers: list[Initializer], solution_initializers: list[Initializer]
) -> Pairs:
    """Applies rules in order. Each rule pairs the unmatched initializers that have equal keys."""

    def get_size_key(initializer: Initializer) -> Hashable:
        return initializer.value.numel(), initializer.signature

    def get_role(initializer: Initializer) -> str:
        is_learned = initializer.role == "parameter" or initializer.is_random
        return get_category(initializer, initializer.role if is_learned else initializer.local_name)

    def get_shape_and_role_key(initializer: Initializer) -> Hashable:
        return initializer.value.shape, initializer.signature, get_role(initializer)

    def get_size_and_role_key(initializer: Initializer) -> Hashable:
        return get_size_key(initializer), get_role(initializer)

    def get_any_role_key(initializer: Initializer) -> Hashable | None:
        is_eligible = (
            initializer in solution_initializers
            or initializer.role == "parameter"
            or initializer.is_random
        )
        return (get_size_key(initializer), get_category(initializer, "")) if is_eligible else None

    def get_shape_key(initializer: Initializer) -> Hashable | None:
        return (
            initializer.value.shape
            if initializer.role == "parameter"
            and (initializer in problem_initializers or initializer.is_direct)
            else None
        )

    rules: list[tuple[Callable[[Initializer], Hashable | None], Callable[..., Pairs]]] = [
        (get_size_key, pair_by_name),
        (get_digest, pair_by_order),
        (get_shape_and_role_key, pair_by_order),
        (get_size_and_role_key, pair_by_order),
        (get_shape_key, pair_by_name),
        (get_any_role_key, pair_by_order),
        (get_shape_key, pair_by_order),
    ]
    pairs: list[tuple[Initializer, Initializer]] = []
    for get_key, pair_group in rules:
        paired = {initializer for matched_pair in pairs for initializer in matched_pair}
        groups: dict[Hashable, tuple[list[Initializer], ...]] = defaultdict(lambda: ([], []))
        for side, initializers in enumerate((problem_initializers, solution_initializers)):
            for initializer in initializers:
                if initializer not in paired and (key := get_key(initializer)) is not None:
                    groups[key][side].append(initializer)
        for group in groups.values():
            pairs.extend(pair_group(*group))
    return pairs
