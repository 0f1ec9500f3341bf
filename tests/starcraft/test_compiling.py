import subprocess
import sys

KERNEL = """
from sc2agent.core.jit import compiled
from toy.rules import DAMAGE

@compiled
def damage():
    return DAMAGE
"""
PROGRAM = "from toy.kernel import damage; print(damage(), len(damage.stats.cache_hits))"


def test_a_cached_kernel_follows_edits_to_what_it_imports(tmp_path):
    package = tmp_path / "toy"
    package.mkdir()
    (package / "kernel.py").write_text(KERNEL)
    (package / "rules.py").write_text("from . import data\nDAMAGE = data.DAMAGE")

    def damage_and_cache_hits(damage):
        (package / "data.py").write_text(f"DAMAGE = {damage}")
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    assert [damage_and_cache_hits(damage) for damage in (6, 6, 7)] == ["6 0", "6 1", "7 0"]
