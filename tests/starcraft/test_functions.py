import sc2agent.starcraft.game  # noqa: F401  (lets PySC2 be imported)
from sc2agent.starcraft import engine, functions, layers


def test_our_tables_agree_with_pysc2():
    from pysc2.lib import actions, features

    assert len(actions.FUNCTIONS) == functions.NUM_FUNCTIONS
    for name, ours in functions.FUNCTIONS.items():
        theirs = actions.FUNCTIONS[name]
        assert ours == (theirs.id, name, tuple(a.name for a in theirs.args), theirs.ability_id)
    for ability in functions.ABILITIES:
        offered = next(iter(actions.ABILITY_IDS[ability.offered]))
        assert (offered.general_id or offered.ability_id) == ability.sent
    for name, size in functions.ARGUMENT_SIZES.items():
        assert getattr(actions.TYPES, name).sizes == (size,)
    for name, choices in functions.ARGUMENT_CHOICES.items():
        assert tuple(value.name for value in getattr(actions.TYPES, name).values) == choices
    assert features.ScreenFeatures._fields == layers.SCREEN_LAYERS
    assert features.MinimapFeatures._fields == layers.MINIMAP_LAYERS
    assert tuple(features.Player.__members__) == engine.PLAYER_FIELDS
