"""What happened between two sights of a game: who turned, who shot whom, and who is gone."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sc2agent.starcraft.layers import HOSTILE, NEUTRAL, SELF
from sc2agent.starcraft.minigames import LOOPS_PER_SECOND
from sc2agent.starcraft.picture.sight import Sight, Unit
from sc2agent.starcraft.units.record import NO_TAG

REMAINS_LOOPS = 8 * LOOPS_PER_SECOND
_LONGEST_GAP = 16 * LOOPS_PER_SECOND
"""Sights further apart than this are told as if nothing had come before."""
_RANGE_SLOP = 1.25
_LEAST_STRIDE = 0.1
_FASTEST = 6 / LOOPS_PER_SECOND


class Shot(NamedTuple):
    shooter: int
    victim: int


class Passing(NamedTuple):
    """A death, or the taking of a thing."""

    unit: Unit
    loop: int


class Story:
    def __init__(self, sight: Sight) -> None:
        self._begin(sight)

    def _begin(self, sight: Sight) -> None:
        self.before = self.now = sight
        self.shots: list[Shot] = []
        self.passings: list[Passing] = []
        self._facings: dict[int, complex] = {}
        self._arrivals: dict[int, Unit] = {}
        """By tag, those that walked from one sight to the next, as they are now."""

    def go_on(self, sight: Sight, have_died: Callable[[list[int]], Sequence[bool]]) -> None:
        loops = sight.loop - self.now.loop
        if not loops and sight.units == self.now.units:
            return
        if not 0 < loops <= _LONGEST_GAP:
            self._begin(sight)
            return
        self.before, self.now = self.now, sight
        old, new = by_tag(self.before.units), by_tag(sight.units)
        missing = [tag for tag in old if tag not in new]
        dead = [old[tag] for tag, died in zip(missing, have_died(missing), strict=True) if died]
        kept = [(old[tag], unit) for tag, unit in new.items() if tag in old]
        if not any(now.side == SELF for _, now in kept) and any(
            u.side == SELF for u in new.values()
        ):
            dead = [unit for unit in dead if unit.side != SELF]  # A new wave replaced the army.
        self._arrivals = {now.tag: now for was, now in kept if _could_walk(was, now, loops)}
        taken = [was for was, now in kept if now.side == NEUTRAL and now.tag not in self._arrivals]
        self.passings = [each for each in self.passings if sight.loop - each.loop < REMAINS_LOOPS]
        self.passings += [Passing(unit, sight.loop) for unit in dead + taken]

        losses = {was.tag: was.life - now.life for was, now in kept if now.life < was.life}
        losses |= {unit.tag: unit.life for unit in dead}
        cast = old | self._arrivals
        fired = [
            cast[was.tag] for was, now in kept if now.cooldown > max(was.cooldown - loops, 0) + 1
        ]
        self.shots = [*_own_shots(fired, cast, losses), *_hostile_shots(cast, losses)]

        self._facings = {tag: way for tag, way in self._facings.items() if tag in cast}
        for tag, unit in self._arrivals.items():
            if abs(stride := unit.place - old[tag].place) > _LEAST_STRIDE:
                self._facings[tag] = stride
        self._facings |= {a: cast[b].place - cast[a].place for a, b in self.shots}

    def facing(self, unit: Unit) -> complex:
        """Until it has moved or shot, it faces east or west, whichever is towards the others."""
        if way := self._facings.get(unit.tag):
            return way
        offsets = (
            each.place.real - unit.place.real for each in self.now.units if each.side != unit.side
        )
        return -1 if sum(offsets) < 0 else 1

    def units_at(self, share: float) -> list[Unit]:
        """That share of the way from the earlier sight to this one."""
        if share >= 1:
            return self.now.units
        return [
            now._replace(
                place=was.place + share * (now.place - was.place),
                health=was.health + share * (now.health - was.health),
            )
            if (now := self._arrivals.get(was.tag))
            else was
            for was in self.before.units
        ]

    def loop_at(self, share: float) -> float:
        return self.before.loop + share * (self.now.loop - self.before.loop)

    def cast_at(self, share: float) -> dict[int, Unit]:
        """By tag, all who may have had a part in a shot, the dead included."""
        return by_tag(self.before.units) | (
            self._arrivals if share >= 1 else by_tag(self.units_at(share))
        )


def by_tag(units: Sequence[Unit]) -> dict[int, Unit]:
    return {unit.tag: unit for unit in units if unit.tag != NO_TAG}


def _could_walk(was: Unit, now: Unit, loops: int) -> bool:
    """A map may put a unit elsewhere, as it does a beacon that is reached."""
    pace = 0 if now.side == NEUTRAL else _FASTEST
    return abs(now.place - was.place) <= pace * loops + _LEAST_STRIDE


def _gap(one: Unit, other: Unit) -> float:
    return abs(one.place - other.place) - one.radius - other.radius


def _own_shots(
    fired: list[Unit], cast: dict[int, Unit], losses: dict[int, float]
) -> Iterator[Shot]:
    """A cooldown shows that a unit fired: at its target, or else at the nearest that was hurt."""
    for unit in fired:
        reach = unit.kind.range + _RANGE_SLOP
        choices = [
            (
                _gap(unit, other) > reach,
                tag != unit.target,
                tag not in losses,
                _gap(unit, other),
                tag,
            )
            for tag, other in cast.items()
            if other.side == HOSTILE or tag == unit.target
        ]
        if choices:
            yield Shot(unit.tag, min(choices)[-1])


def _hostile_shots(cast: dict[int, Unit], losses: dict[int, float]) -> Iterator[Shot]:
    """Their cooldowns are unknown, so a wound is put down to the nearest that could deal it."""
    armed = [u for u in cast.values() if u.side == HOSTILE and u.kind.damage]
    armed = [unit for unit in armed if not unit.kind.blast_radius]
    for tag, loss in losses.items():
        if (victim := cast[tag]).side != SELF:
            continue
        for unit in sorted(armed, key=lambda each: _gap(each, victim)):
            if math.floor(loss) > 0 and _gap(unit, victim) <= unit.kind.range + _RANGE_SLOP:
                loss -= unit.kind.damage * unit.kind.hits
                armed.remove(unit)
                yield Shot(unit.tag, tag)
