"""`sc2agent list`: the games, models and presets."""

from collections.abc import Mapping

from absl import flags

from arcade_envs import GAMES
from sc2agent.experiment import flagfiles
from sc2agent.experiment.recipes import preset_files
from sc2agent.starcraft.map_files import EXAMPLE_FILES, read_map_file
from sc2agent.starcraft.map_format import read_summary
from sc2agent.starcraft.minigames import MINIGAMES

_MODELS = {
    "dense": "Fully connected layers",
    "cnn": "Convolutions, then a dense layer",
    "cnn_lstm": "The same, with an LSTM that remembers",
    "fully_conv": "A Q-value for every pixel of each spatial command",
    "pointer": "Relates units, or occupied pixels, and points at them",
    "module:function": "Your own builder",
}


def run(arguments: list[str]) -> int:
    flagfiles.parse(flags.FlagValues(), arguments)
    presets = {
        name: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for name, path in preset_files().items()
    }
    _show(
        "StarCraft II minigames (--env)", {name: game.summary for name, game in MINIGAMES.items()}
    )
    _show(
        "Examples of maps of your own (--env, or a base in your FILE.toml)",
        {name: read_summary(read_map_file(name)) for name in EXAMPLE_FILES},
    )
    _show("Arcade games (--env)", {name: game.summary for name, game in GAMES.items()})
    _show("Models (--model)", _MODELS)
    _show("Presets (--preset)", presets)
    print("Any Gymnasium id with discrete actions works as --env too, such as CartPole-v1.")
    return 0


def _show(heading: str, entries: Mapping[str, str]) -> None:
    print(heading)
    for name, summary in entries.items():
        print(f"  {name:29}{summary.rstrip('.')}")
    print()
