import os
import subprocess
import sys

KERNEL = """
from digital_battle.net.kernels import kernel
from .helper import scale

@kernel
def scaled(x):
    return scale(x)
"""
HELPER = """
from digital_battle.net.kernels import inline

@inline
def scale(x):
    return {factor} * x
"""


def test_a_kernel_is_cached_until_a_file_that_it_imports_changes(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/main.py").write_text(KERNEL)

    def run(factor):
        (tmp_path / "package/helper.py").write_text(HELPER.format(factor=factor))
        program = "from package.main import scaled; print(scaled(7), len(scaled.stats.cache_hits))"
        env = {**os.environ, "DIGITAL_BATTLE_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, env=env, text=True).split()

    assert [run(2), run(2), run(3)] == [["14", "0"], ["14", "1"], ["21", "0"]]
