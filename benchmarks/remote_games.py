"""Training steps a second with games that wait 7 ms a step, as StarCraft II does.

python benchmarks/remote_games.py [--seconds=8]

It compares one game in the learner's process with eight on a private Ray. Both learn, with the
default settings. The clock starts once the games are up and the update is compiled.
"""

import argparse
import os
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium

STEP_SECONDS = 0.007
STEPS_BEFORE_TIMING = 200


class Waiting(gymnasium.Wrapper):
    """CartPole, slowed, and with episodes of MoveToBeacon's length."""

    def __init__(self) -> None:
        super().__init__(gymnasium.make("CartPole-v1", max_episode_steps=240))
        self.unwrapped.theta_threshold_radians = self.unwrapped.x_threshold = float("inf")

    def step(self, action: Any) -> Any:
        time.sleep(STEP_SECONDS)
        return super().step(action)


def steps_per_second(make_games: Any, count: int, seconds: float) -> float:
    from sc2agent.agent.callbacks import Callback
    from sc2agent.experiment.build import agent_to_train
    from sc2agent.experiment.settings import Settings

    marks: list[tuple[float, int]] = []

    class Stopwatch(Callback):
        def on_progress(self) -> None:
            if self.model.step >= STEPS_BEFORE_TIMING:
                marks.append((time.perf_counter(), self.model.step))
                self.model.stop_training = marks[-1][0] - marks[0][0] >= seconds

    settings = Settings(env="remote_games:Waiting", nb_steps_warmup=STEPS_BEFORE_TIMING // 2)
    with closing(make_games(settings, count)) as games:
        agent_to_train(settings, games).fit(games, 10**9, callbacks=[Stopwatch()], verbose=0)
    (began, first), (ended, last) = marks[0], marks[-1]
    return (last - first) / (ended - began)


def main() -> None:
    from sc2agent.cluster.connection import connected
    from sc2agent.cluster.remote_games import make_remote_games
    from sc2agent.experiment import framework
    from sc2agent.experiment.environments import make_games

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8)
    seconds = parser.parse_args().seconds
    os.chdir(Path(__file__).parent)  # The workers find the game in the working folder.
    framework.load_quietly()
    alone = steps_per_second(make_games, 1, seconds)
    print(f"1 game, no Ray: {alone:,.0f} steps/s", flush=True)
    with connected("local"):
        one, eight = (steps_per_second(make_remote_games, count, seconds) for count in (1, 8))
    print(f"1 game on Ray: {one:,.0f} steps/s")
    print(f"8 games on Ray: {eight:,.0f} steps/s")
    print(f"That is {eight / alone:.2f} times one with no Ray, {eight / one:.2f} times one on Ray.")


if __name__ == "__main__":
    main()
