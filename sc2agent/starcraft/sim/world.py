"""A batch of simulated games of one map: the state that both ways into the simulator drive."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import check_choice
from sc2agent.core.game_batch import Flags
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.core.rng import stream_from_seed
from sc2agent.starcraft.engine import Calls, Layers, Status
from sc2agent.starcraft.layers import VISIBLE
from sc2agent.starcraft.minigames import MINIGAMES, SCREEN_WIDTH, Minigame
from sc2agent.starcraft.sim.calls import make_calls, report
from sc2agent.starcraft.sim.drawing import draw
from sc2agent.starcraft.sim.kinds import traits_of
from sc2agent.starcraft.sim.maps import Rules, rules_of
from sc2agent.starcraft.sim.plans import kinds_on, write_plan
from sc2agent.starcraft.sim.state import EPISODE_BYTES, GAME, saved_bytes

type Size = tuple[int, int]
"""Width and height."""


class World:
    def __init__(
        self,
        minigame: Minigame | str,
        num_games: int,
        screen: Size,
        minimap: Size,
        view_width: float = SCREEN_WIDTH,
    ) -> None:
        if isinstance(minigame, str):
            minigame = MINIGAMES[check_choice("The simulator's map", minigame, MINIGAMES)]
        assert minigame.scenario
        self.minigame, self.scenario = minigame, minigame.scenario
        self.kinds = kinds_on(self.scenario, self._rules.cards)
        self.sizes = {"screen": screen, "minimap": minimap}
        check_fits_in_memory(
            f"Simulating {num_games:,} games", num_games * GAME.itemsize, "Use fewer games."
        )
        self.games = np.zeros(num_games, GAME)
        self._obeyed = np.zeros(num_games, bool)

        games = self.games
        games["plan"], games["traits"] = write_plan(minigame, self.kinds), traits_of(self.kinds)
        games["timer"], games["view_width"] = self.minigame.loops, view_width
        games["mortal"] = self.minigame.mortal
        games["left"], games["bottom"], games["right"], games["top"] = self.minigame.playable
        games["screen_width"], games["screen_height"] = screen
        games["minimap_width"], games["minimap_height"] = minimap

    @property
    def _rules(self) -> Rules:
        """Looked up, because a pickled kernel would be compiled afresh wherever it is loaded."""
        return rules_of(self.minigame)

    @property
    def bytes(self) -> NDArray[np.uint8]:
        """A row per game. A stored view would come apart from the games in a copy."""
        return self.games.view(np.uint8).reshape(len(self.games), -1)

    @property
    def saved_bytes(self) -> NDArray[np.uint8]:
        return self.bytes[:, saved_bytes(self.games[0]["plan"]["nb_missiles"])]

    def load(self, index: int, seed: int | None) -> None:
        """Begins the first episode, as loading the map does."""
        game = self.games[index]
        game["stream"], game["episode"], game["last_tag"] = stream_from_seed(seed), 0, 0
        self.restart(index)

    def restart(self, index: int) -> None:
        """Begins the next episode, as the map's reset trigger does."""
        self.bytes[index, EPISODE_BYTES] = 0
        game = self.games[index]
        game["episode"] += 1
        game["camera_x"], game["camera_y"] = self.minigame.camera
        rewards, game["foggy"] = self.scenario.rewards, self.scenario.fog
        game["kill_reward"], game["loss_penalty"] = rewards.kill, -rewards.loss
        if not self.scenario.fog:
            left, bottom, right, top = map(round, self._rules.lit or self.minigame.playable)
            game["vision"][bottom:top, left:right] = VISIBLE
        self._rules.start(self.games, index)

    def call(self, calls: Calls, active: Flags) -> Flags:
        """Makes a call in each active game. Where it was a command, says if any unit obeyed."""
        make_calls(self.games, calls, active, self._obeyed)
        return self._obeyed

    def advance(self, active: Flags, loops: int) -> None:
        self._rules.advance(self.games, active, loops)

    def report(self, status: Status) -> None:
        player, available, score, game_loop, ended, _ = status
        report(self.games, player, available, score, game_loop, ended)

    def layers(self, surface: str, names: Sequence[str]) -> Layers:
        return draw(self.games, surface, names, self.sizes[surface])
