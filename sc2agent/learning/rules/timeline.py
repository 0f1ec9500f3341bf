"""A network's outputs on a batch, at its trained steps ("now") and their bootstraps ("later").

Results are `[trained step, row, action]`, so that a rule need not ask whether it is recurrent.
"""

import numpy as np
from keras import ops

from sc2agent.learning.rules.rule import Tensor
from sc2agent.models.network import Network
from sc2agent.replay.batch import Batch

_BITS = np.array([128, 64, 32, 16, 8, 4, 2, 1], np.uint8)


def outputs_now(network: Network, batch: Batch) -> Tensor:
    """As in training. A burn-in refreshes the stored state first, and takes no gradient."""
    if not network.state_size:
        return network([window[0] for window in batch.windows], None, training=True)[0][None]
    _, state = _unroll(network, batch, range(batch.burn_in), batch.recurrent_state)
    trained = range(batch.burn_in, batch.burn_in + batch.weights.shape[0])
    return ops.stack(_unroll(network, batch, trained, ops.stop_gradient(state), training=True)[0])


def outputs_later(network: Network, batch: Batch) -> Tensor:
    if not network.state_size:
        return network([window[1] for window in batch.windows], None)[0][None]
    times = range(batch.windows[0].shape[0])
    return _at_bootstraps(
        ops.stack(_unroll(network, batch, times, batch.recurrent_state)[0]), batch
    )


def legal_now(batch: Batch, nb_actions: int) -> Tensor | None:
    if batch.illegal_bits is None:
        return None
    return _legal(batch.illegal_bits[batch.burn_in :][: batch.weights.shape[0]], nb_actions)


def legal_later(batch: Batch, nb_actions: int) -> Tensor | None:
    if batch.illegal_bits is None:
        return None
    if batch.spans is None:
        return _legal(batch.illegal_bits[1:], nb_actions)
    return _at_bootstraps(ops.cast(_legal(batch.illegal_bits, nb_actions), "int32"), batch) > 0


def _legal(illegal_bits: Tensor, nb_actions: int) -> Tensor:
    bits = ops.bitwise_and(illegal_bits[..., None], _BITS)
    return ops.equal(ops.reshape(bits, (*bits.shape[:-2], -1))[..., :nb_actions], 0)


def _unroll(
    network: Network, batch: Batch, times: range, state: Tensor, training: bool = False
) -> tuple[list[Tensor], Tensor]:
    assert batch.continues is not None
    outputs = []
    for time in times:
        state = ops.where(batch.continues[time][:, None], state, 0.0)
        output, state = network([window[time] for window in batch.windows], state, training)
        outputs.append(output)
    return outputs, state


def _at_bootstraps(by_time: Tensor, batch: Batch) -> Tensor:
    length, count = batch.weights.shape
    times = batch.spans + np.arange(batch.burn_in, batch.burn_in + length, dtype=np.int32)[:, None]
    flat = ops.reshape(by_time, (-1, *by_time.shape[2:]))
    return ops.take(flat, times * count + np.arange(count, dtype=np.int32), axis=0)
