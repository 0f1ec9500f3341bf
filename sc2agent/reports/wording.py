"""A report's sentences and numbers, as plain text."""

from collections.abc import Sequence

from sc2agent.reports.comparing import Game
from sc2agent.reports.curves import LEAST_GAMES, LEAST_SEEDS_FOR_A_BAND, WINDOW_SHARE
from sc2agent.reports.intervals import Estimate

NOTHING = "\N{EN DASH}"
METHOD = (
    "A variant is a set of runs whose settings differ only in the seed. A score is the game's own, "
    "or the return if the game keeps none.",
    "A run's final score is the mean of its best agent on fresh games, which neither trained that "
    "agent nor picked it. Capped games were ended by a limit, such as the game's timer.",
    "Intervals are 95% confidence intervals for the mean over seeds, from Student's t with one "
    "degree of freedom fewer than there are seeds. They assume that the seeds' scores are roughly "
    "normal, and with few seeds they can reach beyond the scores that are possible.",
    "The gap to the best variant has Welch's 95% interval, with no correction for comparing "
    "several variants.",
    "Evaluation curves show the agent as it stood, on the same games each time. They picked the "
    "best agent, so their peak tends to lie above its final score.",
    f"A variant with {LEAST_SEEDS_FOR_A_BAND} seeds or more has a band, its 95% interval. One with "
    "fewer has a thin line for each seed.",
    "Training curves show games at the moment that each ended. A point is "
    f"the mean over the last {WINDOW_SHARE:.0%} of the curve's length, or over the last "
    f"{LEAST_GAMES} games if that is more. A variant's curve ends with its shortest run.",
    "Time is by the wall clock, from the first step, with evaluations and checkpoints, and without "
    "the time that a run stood still. It depends on the machine and on what else ran there.",
)


def number(value: float | None, digits: int = 2) -> str:
    if value is None:
        return NOTHING
    return f"{value:.2g}" if 0 < abs(value) < 10**-digits else f"{value:,.{digits}f}"


def interval(estimate: Estimate | None) -> str:
    if not estimate or not estimate.bounds:
        return NOTHING
    return " to ".join(map(number, estimate.bounds))


def gap(estimate: Estimate | None) -> str:
    if not estimate:
        return NOTHING
    return number(estimate.mean) + (f" ({interval(estimate)})" if estimate.bounds else "")


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def title(games: Sequence[Game]) -> str:
    return f"Training results on {games[0].title if len(games) == 1 else count(len(games), 'game')}"


def overview(games: Sequence[Game]) -> str:
    runs = [run for game in games for run in game.runs]
    variants = count(sum(len(game.variants) for game in games), "variant")
    steps = count(sum(run.step for run in runs), "step")
    return f"{count(len(runs), 'run')} of {variants}, {steps} of training in all."


def caption(game: Game) -> str:
    text = (
        "Training scores can lie well below the others: those games include exploration, and the "
        "ones still going when training ends, often the best, are not counted."
    )
    if not game.has_evaluation_curves:
        text += (
            " There are no evaluation curves, since no run's TensorBoard files hold more than one "
            "evaluation. Train with a lower --eval_interval to get them."
        )
    return text


def cautions(game: Game) -> list[str]:
    texts = []
    if game.engine.startswith("sim"):
        texts.append(
            "These scores come from sc2agent's simulator, not from StarCraft II. "
            "They cannot be compared with scores from the real game."
        )
    if unfinished := sum(not run.is_finished for run in game.runs):
        texts.append(
            f"{unfinished} of {count(len(game.runs), 'run')} {'are' if unfinished > 1 else 'is'} "
            "unfinished, and left out of the final scores."
        )
    return texts


def finding(game: Game) -> str:
    """What the final scores show, and no more than they show."""
    leader = game.leader
    if not leader or not leader.final:
        return "No finished run has scores on fresh games yet."
    score = f"{number(leader.final.mean)} on fresh games"
    if leader.final.bounds:
        score += f" (95% interval {interval(leader.final)}, {len(leader.finals)} seeds)."
    else:
        score += " (one seed, so no interval)."
    gaps = {variant.key: each for variant in game.variants if (each := game.gap(variant))}
    if not gaps:
        return (
            f"{f'Variant {leader.key}' if len(game.variants) > 1 else 'The agent'} scores {score}"
        )
    verdicts: dict[str, list[str]] = {}
    for key, each in gaps.items():
        if not each.bounds:
            verdict = "Comparing it with {} takes at least two seeds of each."
        elif each.bounds[1] < 0:
            verdict = "It beats {} by more than seed noise explains (Welch's 95% interval)."
        else:
            verdict = "These seeds do not tell it apart from {}."
        verdicts.setdefault(verdict, []).append(key)
    sentences = [verdict.format(_series(keys)) for verdict, keys in verdicts.items()]
    return " ".join(
        [f"Variant {leader.key} ({leader.label}) has the best mean: {score}", *sentences]
    )


def baselines(game: Game) -> str:
    if not game.shares_baselines:
        return (
            "The variants play under different conditions, so each run's baselines are in the CSV."
        )
    texts = [f"{name} play scores {each}" for name, each in game.baselines.items()]
    return f"For scale, {' and '.join(texts)}." if texts else "No baselines were recorded."


def _series(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
