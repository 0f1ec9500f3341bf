"""An agent as one ONNX file: its graph, the conversion, its metadata, and the comparison."""

import os
from contextlib import closing
from pathlib import Path

from sc2agent.core import files
from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.optional import require
from sc2agent.experiment.environments import title_of
from sc2agent.experiment.player import Player

COMPARED_STEPS = 1000


def export(
    player: Player, out: str | os.PathLike[str], compared_steps: int = COMPARED_STEPS
) -> str:
    """Writes the file only if it agrees with the agent in play. Returns what to tell the user."""
    path, nb_steps = Path(out).expanduser(), check_count("compared_steps", compared_steps)
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise UsageError("Name the file to write with --out=FILE.onnx.")
    for module in ("onnx", "onnxruntime", "tf2onnx"):
        require(module, "Exporting")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or loading ONNX Runtime reports to its maker.
    with closing(player.make_env()) as env:
        agent = player.agent_for(env.games)
        if isinstance(agent, str):
            raise UsageError(f"The {agent} baseline has no network. Export a trained agent.")
        from sc2agent.experiment.exporting import comparing, converting, metadata
        from sc2agent.experiment.exporting.graph import Decision

        decision = Decision(agent, env)
        model, notes = converting.to_onnx(decision), metadata.describe(decision, player.settings)
        data = converting.to_bytes(model, notes)
        agreement = comparing.compare(data, decision, env, nb_steps)
        title = title_of(player.settings, env.games)
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(path) as draft:
        draft.write_bytes(data)
    return "\n".join([
        f"Wrote {path} ({len(data) / 1e3:,.0f} KB). {agreement} of {title}.",
        "What the caller must do, which the file's metadata says too:",
        *(f"  - {duty}" for duty in notes["caller_must"]),
    ])  # fmt: skip
