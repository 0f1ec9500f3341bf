"""The learner's side of remote games: asking the hosts, and noticing which were replaced."""

import pickle
import sys
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import ray

from sc2agent.cluster.host import Host
from sc2agent.core.errors import RunError, UsageError
from sc2agent.experiment.settings import Settings

_MOST_LOSSES = 5
_SECONDS_OF_PATIENCE = 120
_SECONDS_TO_CLOSE = 15

_HOST_OPTIONS: dict[str, Any] = {
    # A sliver of a CPU keeps hosts off machines that offer none, yet always fits on those left.
    "num_cpus": 0.01,
    "scheduling_strategy": "SPREAD",
    "max_restarts": -1,
    "max_task_retries": -1,
    "enable_task_events": False,
}
_RemoteHost: Any = ray.remote(**_HOST_OPTIONS)(Host)


class Crew:
    """Hosts that share out a batch's games. A host's rank is its index in `rows`."""

    def __init__(self, settings: Settings, nb_games: int, nb_hosts: int) -> None:
        edges = [nb_games * rank // nb_hosts for rank in range(nb_hosts + 1)]
        self.rows = [slice(start, stop) for start, stop in pairwise(edges)]
        self.lost = np.zeros(nb_games, bool)
        """The games whose open episode went with a host. Whoever begins a new one clears it."""
        self.losses = [0] * nb_hosts
        """Of each host. Whoever sees it get through an episode clears it."""
        self._hosts = [
            _RemoteHost.remote(settings, rows.stop - rows.start, rank, Path.cwd())
            for rank, rows in enumerate(self.rows)
        ]
        self._number = 0
        # A new host only takes note of its first request's number.
        self._wait(self._send("describe", dict.fromkeys(range(nb_hosts), ())))

    def ask(self, method: str, arguments: Mapping[int, tuple[Any, ...]]) -> dict[int, Any]:
        """Calls a method of some hosts at once, by rank. A host that was lost gives no reply."""
        replies = {}
        for rank, reply in zip(arguments, self._wait(self._send(method, arguments)), strict=True):
            if reply is None:
                self._count_loss(rank)
            else:
                replies[rank] = pickle.loads(reply)
        for reply in replies.values():
            if isinstance(reply, UsageError | RunError):
                raise reply
        return replies

    def insist(self, method: str, arguments: Mapping[int, tuple[Any, ...]]) -> dict[int, Any]:
        """For requests that a new host can answer as well as the one that it replaces."""
        replies: dict[int, Any] = {}
        while missing := {rank: each for rank, each in arguments.items() if rank not in replies}:
            replies |= self.ask(method, missing)
        return replies

    def close(self) -> None:
        if self._hosts:
            closing = self._send("close", dict.fromkeys(range(len(self._hosts)), ()))
            ray.wait(closing, num_returns=len(closing), timeout=_SECONDS_TO_CLOSE)
        while self._hosts:
            ray.kill(self._hosts.pop())

    def _send(self, method: str, arguments: Mapping[int, tuple[Any, ...]]) -> list[Any]:
        self._number += 1
        return [
            self._hosts[rank].answer.remote(pickle.dumps((self._number, method, each)))
            for rank, each in arguments.items()
        ]

    def _wait(self, requests: list[Any]) -> list[bytes | None]:
        while True:
            try:
                return ray.get(requests, timeout=_SECONDS_OF_PATIENCE)
            except ray.exceptions.GetTimeoutError:
                _note("Still waiting for a game. Does the cluster have a machine with a free CPU?")
            except ray.exceptions.RayError as error:
                raise RunError(f"A game failed on its Ray worker. {error}") from error

    def _count_loss(self, rank: int) -> None:
        self.lost[self.rows[rank]] = True
        self.losses[rank] += 1
        if self.losses[rank] > _MOST_LOSSES:
            raise RunError(
                f"Ray worker {rank} was lost {self.losses[rank]} times with no whole episode "
                "between. Try the game without --ray_address, to see whether it crashes."
            )
        _note(f"Ray worker {rank} was lost, and its open episodes with it. A new one takes over.")


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
