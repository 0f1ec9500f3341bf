"""JAX wants pure functions, so variables go in as arguments and their changes come back out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import keras
import numpy as np

OutOfMemory = jax.errors.JaxRuntimeError


def _run_purely(
    function: Callable[[], Any], variables: Sequence[keras.Variable], values: Sequence[Any]
) -> tuple[Any, dict[int, Any]]:
    """The function's result with these values, and what it assigned, by the variable's index."""
    mapping = list(zip(variables, values, strict=True))
    with keras.StatelessScope(mapping, collect_losses=True) as scope:
        before = [scope.get_current_value(variable) for variable in variables]
        result = function()
    after = [scope.get_current_value(variable) for variable in variables]
    return result, {index: new for index, new in enumerate(after) if new is not before[index]}


class Compiled:
    def __init__(
        self,
        function: Callable[..., Any],
        model: keras.Model,
        variables: Sequence[keras.Variable] = (),
    ) -> None:
        self._variables = list({id(each): each for each in (*model.variables, *variables)}.values())
        self.nb_traces = 0

        def pure(values: Sequence[Any], *arrays: Any) -> tuple[Any, dict[int, Any]]:
            self.nb_traces += 1
            return _run_purely(partial(function, *arrays), self._variables, values)

        self._function = jax.jit(pure)

    def __call__(self, *arrays: Any) -> Any:
        return self.result(self.start(*arrays))

    def start(self, *arrays: Any) -> Any:
        # `value` and `assign` check and convert, which costs more than a small update.
        result, changes = self._function([each._value for each in self._variables], *arrays)
        for index, value in changes.items():
            self._variables[index]._value = value
        return result

    def result(self, started: Any) -> Any:
        return np.array(started)


def gradients(function: Callable[[], tuple[Any, Any]], model: keras.Model) -> tuple[Any, list[Any]]:
    variables = [*model.trainable_variables, *model.non_trainable_variables]
    fixed = [variable.value for variable in model.non_trainable_variables]

    def loss_of(trained: list[Any]) -> tuple[Any, Any]:
        (loss, extra), changes = _run_purely(function, variables, trained + fixed)
        return loss, (extra, changes)

    trained = [variable.value for variable in model.trainable_variables]
    slopes, (extra, changes) = jax.grad(loss_of, has_aux=True)(trained)
    for index, value in changes.items():
        variables[index].assign(value)
    return extra, slopes


def apply_gradients(optimizer: Any, slopes: list[Any], variables: list[keras.Variable]) -> None:
    if not isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
        optimizer.apply(slopes, variables)
        return
    # It branches on whether they are finite, and JAX allows no assignment inside a branch.
    state, weights = ([each.value for each in group] for group in (optimizer.variables, variables))
    weights, state = optimizer.stateless_apply(state, slopes, weights)
    for variable, value in zip([*variables, *optimizer.variables], weights + state, strict=True):
        variable.assign(value)
