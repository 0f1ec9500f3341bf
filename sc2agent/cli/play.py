"""`sc2agent play`: play an arcade game by keyboard."""

from functools import partial

from absl import flags

from arcade_envs import GAMES
from sc2agent.core.errors import UsageError, suggestion
from sc2agent.experiment import flagfiles
from sc2agent.experiment.setting_flags import define, define_settings, whole_number


def run(arguments: list[str]) -> int:
    values = flags.FlagValues()
    define(values, "env", None, f"The game: {', '.join(GAMES)}.", str)
    define_settings(values, ["env_option"])
    define(values, "seed", None, "Fixes the food, pipes or missiles.", whole_number)
    pace = "Game steps a second. Default: 8 for Snake, otherwise 30."
    define(values, "fps", None, pace, partial(whole_number, low=1, high=1000))
    flagfiles.parse(values, arguments)
    name = _short_name(values.env)

    from arcade_envs.window import play  # loads pygame and the kernels

    scores = play(name, dict(values.env_option), seed=values.seed, fps=values.fps)
    if scores:
        print(f"Games finished: {len(scores)}. Best score: {max(scores):,}.")
    return 0


def _short_name(env: str | None) -> str:
    for name, game in GAMES.items():
        if env and env.lower() in (name.lower(), game.id.lower()):
            return name
    problem = f"{env} cannot be played by keyboard.{suggestion(env, GAMES)} " if env else ""
    raise UsageError(f"{problem}Choose a game with --env: {', '.join(GAMES)}.")
