"""Jet's scripted baseline: stay at the back, and move to where the most ways on are safe."""

import numpy as np

from arcade_envs.arcade import Records
from arcade_envs.jet.rules import DOWN, STAY, UP
from arcade_envs.jet.views import write_timetable
from sc2agent.core.game_batch import Actions
from sc2agent.core.jit import compiled

_LOOKAHEAD = 24  # steps, and so lanes on each side


@compiled
def choose(jets: Records, actions: Actions) -> None:
    timetable = np.empty(2 * _LOOKAHEAD + 1, np.int64)
    own = _LOOKAHEAD
    for game in range(len(jets)):
        write_timetable(jets[game], timetable)
        ways = np.ones(len(timetable))  # the safe ways on from each lane, counted backwards in time
        for step in range(_LOOKAHEAD - 2, -1, -1):
            above = ways[own - step - 2]
            for lane in range(own - step - 1, own + step + 2):
                onward = above + ways[lane] + ways[lane + 1]
                above = ways[lane]
                ways[lane] = 0.0 if timetable[lane] >> step & 1 else onward
        up, stay, down = ways[own - 1], ways[own], ways[own + 1]
        actions[game] = STAY if stay >= max(up, down) else UP if up > down else DOWN
