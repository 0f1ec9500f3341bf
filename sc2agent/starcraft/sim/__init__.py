"""The simulator: one small engine, with units as data and a short rule set per map.

Each game is one NumPy record (state.py) of about 350 KB. Units are data (kinds.py), and so are
maps: plans.py writes a file's `Scenario` into each record, and maps/planned.py runs any such map.
HallucinIce and the economy maps have kernels of their own beside it. The wrapper (engine.py) and
the protocol server (simulator.py) drive the same kernels through world.py.

Each loop runs the phases that the map needs: follow orders (movement); cast spells (spells); choose
targets, steer round the firing line and fight (targeting, avoidance, combat); work and steer round
structures (economy, paths); move and collide (movement); collect, and bring the next wave (pickups,
waves, formations); and update the fog (vision).

The maps give playable areas, cameras, timers, spawning, waves, rewards and command cards. The
game's data, in SC2Mapster/SC2GameData, gives the units' figures and these constants. What each one
does is our reading of its name.
- Call for help, radius 4, every 2 s: a unit that is hit turns its free neighbours on the attacker.
- Leash 21, reset at 5: how far an idle unit chases, and how near it returns before it looks again.
- Range slop 1: how far a target may leave the weapon's range while a shot is prepared.
- Backswing 0.5 s, or 0.75 for Marines, Reapers and Hellions: a unit then moves only on a new order.
- Turning, 1,000 degrees a second: a unit faces its target before it fires.
- Formation diameter 6: a group this close keeps its shape, when sent to a point outside it.
- Workers' search radius 10: how far a worker looks for another field.

A ranged unit keeps its target while that is in scan range, and otherwise takes the nearest. This
follows Liquipedia's page on automatic targeting.

These rules come from recordings. The letters are the sources in docs/simulator.md.
- Clicks land on a pixel's centre, and are clamped to the playable area unless they build (D, G).
- A structure's centre must be in the playable area, and the rest may overhang (E, G).
- The loop that finishes a unit is also the first of the next in the queue (G).
- The combat maps select the army only after each episode's first observation (D, I).
- Units made at one point fill a square grid, from the south anticlockwise (D, I).
- A unit is drawn as a disc with its diameter rounded to whole pixels, and on the minimap as a
  square. `unit_density_aa` counts 16 points in each pixel (H, I).
- Sight is a disc about the unit's cell, and a unit shows if it touches a lit cell (I).
- The playable area is lit, except for a rim 1 to 2 wide on the economy maps (H, I).
- `height_map` is 0. `pathable` and `buildable` reach beyond the playable area, and structures clear
  only `pathable` (H, I).
"""
