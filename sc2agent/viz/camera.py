"""The callback that films one game, and the policy that overhears an agent's Q-values."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from arcade_envs.pixels import Pixels
from sc2agent.agent.callbacks import Callback, Logs
from sc2agent.core.game_batch import Actions, Flags, GameBatch
from sc2agent.core.step import Episode
from sc2agent.learning.policies import Choice, Policy, choose

_PAUSE = 1.0  # seconds on an episode's last picture


class Cut(Exception):
    """Ends the filming, from anywhere inside the loop."""


class Decision(NamedTuple):
    """With orders by unit, each part has a row for each unit."""

    action: Any
    legal: Flags | None
    q_values: NDArray[Any] | None = None
    """Minus infinity for illegal actions. A baseline has none."""
    value_name: str = "Q-VALUE"
    """What those numbers are."""


class Scene(NamedTuple):
    """A game as it stands, and the action that is about to be taken in it."""

    picture: Pixels
    decision: Decision
    score: float
    step: int
    episode: int
    ending: str = ""
    """How the episode ended, in its last scene. The decision is then the one that ended it."""


class Pace(NamedTuple):
    stride: int
    """Game steps per frame."""
    frame_seconds: float
    parts: int = 1
    """The frames that fit in that time, for a game that can be drawn between its steps."""

    @classmethod
    def of(cls, steps_per_second: float, most_fps: float) -> Pace:
        stride = math.ceil(steps_per_second / most_fps)
        seconds = stride / steps_per_second
        return cls(stride, seconds, max(math.floor(seconds * most_fps + 1e-9), 1))


class Listener(Policy):
    """Chooses as another policy does, and keeps the first game's latest decision."""

    def __init__(
        self, policy: Policy, action_shape: tuple[int, ...] = (), are_logits: bool = False
    ) -> None:
        self.policy, self._name = policy, "LOGIT" if are_logits else "Q-VALUE"
        self._rows = slice(action_shape[0]) if action_shape else 0
        self.decision: Decision | None = None

    def select_actions(self, choice: Choice) -> Actions:
        actions = choose(self.policy, choice)
        legal = None if choice.legal is None else choice.legal[self._rows]
        self.decision = Decision(
            actions[self._rows], legal, choice.q_values[self._rows], self._name
        )
        return actions


class Camera(Callback):
    """Hands `show` each scene of a batch of one, with the seconds for which it should stay.

    `draw` is given the decision, unless the episode is over.
    It passes over the first `skip` game steps, and cuts once it has filled `seconds`.
    """

    def __init__(
        self,
        games: GameBatch,
        draw: Callable[[Decision | None], Pixels],
        show: Callable[[Scene, float], None],
        pace: Pace,
        seconds: float = math.inf,
        skip: int = 0,
    ) -> None:
        self._games, self._draw, self._show = games, draw, show
        self._pace, self._length = pace, seconds
        self.listener: Listener | None = None
        self.seconds = 0.0
        self.episodes: list[Episode] = []
        """Those that have ended."""
        self._clock = -skip
        self._is_deciding = False  # Random first steps lie outside any decision.

    def on_step_begin(self, step: int, logs: Logs) -> None:
        self._is_deciding = True

    def on_step_end(self, step: int, logs: Logs) -> None:
        self._is_deciding = False

    def on_action_begin(self, action: Any, logs: Logs) -> None:
        """Comes before every game step, so a repeated action still moves smoothly."""
        if not self._is_deciding:
            return
        overheard = self.listener and self.listener.decision
        self._decision = overheard or self._baseline_decision(action)
        if self._clock >= 0 and self._clock % self._pace.stride == 0:
            scores = self._games.scores()
            assert scores is not None
            self._film(scores[0], self._pace.frame_seconds)
        self._clock += 1

    def on_score(self, episode: Episode) -> None:
        try:
            if self._clock > 0:
                self._film(episode.score, _PAUSE, "Time is up" if episode.capped else "Game over")
        finally:
            self.episodes.append(episode)

    def _baseline_decision(self, action: Any) -> Decision:
        masks = self._games.action_masks()
        return Decision(action, None if masks is None else masks[0])

    def _film(self, score: float, seconds: float, ending: str = "") -> None:
        step, episode = int(self._games.episode_steps[0]), len(self.episodes) + 1
        picture = self._draw(None if ending else self._decision)
        self._show(Scene(picture, self._decision, score, step, episode, ending), seconds)
        self.seconds += seconds
        if self.seconds >= self._length - 1e-9:
            raise Cut
