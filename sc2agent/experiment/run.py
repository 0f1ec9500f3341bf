"""What a finished run tells its caller, and the commands that go on from it."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from sc2agent.experiment.layering import code_flags
from sc2agent.experiment.scoring import BY_THE_CLOCK, Scores
from sc2agent.experiment.settings import CODE, Settings

_LIFTED = {"target_score": "--target_score=", "max_episodes": "--max_episodes=0"}


@dataclass(frozen=True)
class Run:
    """It can stand for its folder wherever a path can."""

    run_dir: Path
    settings: Settings
    title: str
    step: int
    nb_updates: int
    limits_reached: list[str]
    best_step: int
    best_score: float
    """In the evaluation that picked it."""
    fresh: Scores
    """Of the best agent, on episodes that played no part in picking it."""
    picture: Path | None
    """None if it could not be drawn."""
    verdict: str = ""
    """If the best agent is no better than random play: that, and the likely cause."""
    engine: str = ""
    """What produced the scores, as in `test --json`."""

    def __fspath__(self) -> str:
        return str(self.run_dir)

    def __str__(self) -> str:
        return f"{self.fresh} on fresh episodes of {self.title}, after {self.step:,} steps."

    def summary(self, ray_address: str = "") -> str:
        settings, lines = self.settings, [""]
        if not self.nb_updates:
            name = "nb_steps_warmup" if settings.algorithm == "dqn" else "rollout_length"
            wait = f"--{name} is {getattr(settings, name):,}"
            lines.append(f"Nothing was learned: {wait}, and the run ended at step {self.step:,}.")
        if self.limits_reached:
            lines.append(f"Ended at step {self.step:,} by --{' and --'.join(self.limits_reached)}.")
        picture = f", and its picture is {self.picture}" if self.picture else ""
        path = f"./{self.run_dir}" if str(self.run_dir).startswith("-") else str(self.run_dir)
        mean, _, limit = str(self.fresh).partition(" ")
        unfinished = "Those episodes were left unfinished. `sc2agent test` gives the true score."
        via = "sc2agent pysc2 --engine=sim -- " * (self.engine == "sim_via_pysc2")
        again = [command("train", settings, self.run_dir, ray_address), *self._more()]
        return "\n".join([
            *lines,
            f"Best agent on {self.title}: step {self.best_step:,}. It scored "
            f"{self.best_score:,.2f} in evaluation, and {mean} on {len(self.fresh.scores)} fresh "
            f"episodes{limit and f' {limit}'}.",
            *[unfinished] * (self.fresh.cut_by == BY_THE_CLOCK),
            *self.verdict.splitlines(),
            f"The run is in {self.run_dir}{picture}. Next:",
            f"  {via}{command('watch', settings, self.run_dir)}",
            f"  {via}{command('test', settings, self.run_dir)}",
            f"  sc2agent report {shlex.quote(path)} --out={shlex.quote(f'{path}/report.html')}",
            f"  tensorboard --logdir={shlex.quote(str(self.run_dir / 'tensorboard'))}",
            f"  {via}{' '.join(again)}",
        ])  # fmt: skip

    def _more(self) -> list[str]:
        """The flags that make the run go on, and go on learning."""
        settings = self.settings
        more = [_LIFTED[name] for name in self.limits_reached if name in _LIFTED]
        if self.step >= settings.nb_steps:
            more.append(f"--nb_steps={2 * settings.nb_steps}")
        if 0 < settings.learning_rate_steps <= self.step and not settings.learning_rate_cycle:
            more.append("--learning_rate_cycle")
        return more


def command(name: str, settings: Settings, run_dir: Path, ray_address: str = "") -> str:
    code = code_flags(settings, *(CODE if name == "train" else CODE[:-1]))
    flags = [f"--run_dir={run_dir}", *code, *[f"--ray_address={ray_address}"] * bool(ray_address)]
    parts = (each.partition("=") for each in flags)
    return " ".join([f"sc2agent {name}", *(f"{key}={shlex.quote(v)}" for key, _, v in parts)])
