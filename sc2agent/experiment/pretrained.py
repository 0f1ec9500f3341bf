"""`--initial_weights=pretrained`: a new run that goes on from the agent that ships.

That agent's settings take the place of the recipe, since its weights suit only its own game
options, model and algorithm.
"""

from pathlib import Path

from sc2agent.core.errors import UsageError
from sc2agent.core.game_batch import GameBatch
from sc2agent.experiment import layering
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.layering import Changes
from sc2agent.experiment.player import Player
from sc2agent.experiment.setting_flags import FIELDS, to_text
from sc2agent.experiment.settings import MODEL_SIZES, Settings, is_used

PRETRAINED = "pretrained"
_OF_THE_NETWORK = (
    "algorithm", "model", *MODEL_SIZES, "layer_norm", "window_length", "frame_size", "grey",
    "enable_dueling_network", "dueling_type", "enable_noisy_network", "nb_atoms", "v_min", "v_max",
    "carry_on_bias",
)  # fmt: skip
_OF_ITS_RUN = ("env", "engine", "seed", "max_seconds", "max_episodes", "target_score")


def beneath(named: Changes, *given: Changes) -> Changes:
    """A preset's changes. If the layers ask for the shipped agent, its settings lie under them."""
    wanted = layering.changed(Settings(), named, *given)
    if wanted.initial_weights != PRETRAINED:
        return named
    shipped = _player(wanted).settings
    own = {
        name: getattr(shipped, name)
        for name in FIELDS
        if is_used(name, shipped.algorithm) and name not in _OF_ITS_RUN
    }
    own["env_option"] = [None, *shipped.env_option.items(), *named.get("env_option", ())]
    own["wrapper"] = [*named.get("wrapper", ())]
    # Random play and the first steps of a full learning rate would undo what it knows.
    own |= {"value_max": shipped.value_min} if "value_max" in own else {}
    own["learning_rate"] = shipped.learning_rate / 2
    changes = own | named | {name: own[name] for name in ("env_option", "wrapper")}
    _check_same_network(layering.changed(Settings(), changes, *given), shipped)
    return changes


def agent_file(settings: Settings, games: GameBatch, folder: RunFolder) -> Path | None:
    """The shipped agent, if the run in the folder has yet to start from it."""
    if settings.initial_weights != PRETRAINED or folder.saved_step() is not None:
        return None
    player = _player(settings)
    player.agent_for(games)  # It refuses options that change what the agent sees or does.
    assert player._folder
    return player._folder.agent_file()


def _player(settings: Settings) -> Player:
    task = {"env": settings.env, "env_option": [*settings.env_option.items()]}
    return Player(None, PRETRAINED, task | {"engine": settings.engine})


def _check_same_network(wanted: Settings, shipped: Settings) -> None:
    if names := [n for n in _OF_THE_NETWORK if getattr(wanted, n) != getattr(shipped, n)]:
        own = " ".join(f"--{name}={to_text(getattr(shipped, name))}" for name in names)
        raise UsageError(
            f"The pretrained agent for {shipped.env} has {own}, and its weights fit nothing else. "
            f"Leave out --{' and --'.join(names)}, or else --initial_weights."
        )
