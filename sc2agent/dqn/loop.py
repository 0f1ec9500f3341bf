"""The one loop, behind `fit`, `test` and the baselines: act, step, store, learn."""

from typing import Any

import numpy as np

from sc2agent.core.game_batch import Actions
from sc2agent.dqn.actor import Actor
from sc2agent.dqn.callbacks import CallbackList
from sc2agent.dqn.driver import Driver, Step, View
from sc2agent.dqn.ports import HookedPort


class Loop:
    """Plays until the driver has finished its episodes. Training builds on it."""

    def __init__(self, driver: Driver, actor: Actor, callbacks: CallbackList) -> None:
        self.driver, self.actor, self.callbacks = driver, actor, callbacks

    def run(self) -> None:
        """Callbacks hear of an abnormal end as `did_abort`; the exception then goes on."""
        self.callbacks.dispatch("on_train_begin", {})
        did_abort = True
        try:
            while not self.finished():
                self._tick()
            did_abort = False
        finally:
            self.callbacks.dispatch("on_train_end", {"did_abort": did_abort})
            self.callbacks.dispatch("on_finish", did_abort)

    def _tick(self) -> None:
        driver, dispatch = self.driver, self.callbacks.dispatch
        view = driver.view()
        if self.callbacks.watch_steps:
            for age in view.ages[view.active].tolist():
                dispatch("on_step_begin", age, {})
            view = driver.view()  # New, if a callback's test has cost us the open episodes.
        actions = self.actor.act(view)
        step = self.advance(view, actions)
        if self.callbacks.watch_steps:
            self._report_steps(view, step)
        self.count(step)
        dispatch("on_move", actions, step.moved)
        for episode in step.episodes:
            dispatch("on_score", episode)
            logs = {"episode_reward": episode.reward} | self.length_logs(episode.length)
            dispatch("on_episode_end", episode.number, logs)
        dispatch("on_progress")
        dispatch("on_rest")

    def _report_steps(self, view: View, step: Step) -> None:
        port = self.driver.port
        assert isinstance(port, HookedPort)
        for game in step.moved.nonzero()[0].tolist():
            logs = {
                "action": port.actions[game],
                "observation": port.observations[game],
                "reward": float(step.rewards[game]),
                "episode": int(self.driver.numbers[game]),
                "info": port.infos[game],
            }
            self.callbacks.dispatch("on_step_end", int(view.ages[game]), logs | self.step_logs())

    def finished(self) -> bool:
        return self.driver.finished

    def advance(self, view: View, actions: Actions) -> Step:
        """Moves the active games, and restarts those that rested."""
        step = self.driver.step(actions) if view.active.any() else _rest(view)
        self.store(view, actions, step)
        self.driver.restart(~view.active)
        return step

    def store(self, view: View, actions: Actions, step: Step) -> None: ...
    def count(self, step: Step) -> None: ...

    def step_logs(self) -> dict[str, Any]:
        return {}

    def length_logs(self, length: int) -> dict[str, int]:
        return {"nb_steps": length}


def _rest(view: View) -> Step:
    return Step(np.zeros(len(view.active)), view.active, view.active, [])
