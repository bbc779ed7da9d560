"""The programs that the tests of the nightly and Slurm scripts run: built ones, and a stand-in."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OOMBENCH_BUILD_DIR", ROOT / "build")).resolve()
OOMBENCH = BUILD / "bin/oombench"
DOUBLE = BUILD / "tests/cuda_double"
NIGHTLY = ROOT / "scripts/nightly.sh"
TINY_SWEEP = "-w resnet50 -p size=512 --workspace estimate --steps 5 --seeds 1".split()

needs_oombench = unittest.skipUnless(OOMBENCH.exists(), "oombench is not built")
needs_double = unittest.skipUnless(
    (BUILD / "bin/oombench-worker").exists() and (DOUBLE / "libnvidia-ml.so.1").exists(),
    "the worker and the CUDA test double are not built",
)

#: A night passes, unless the shell code in on_nightly says otherwise. Only `fleet` is real.
STAND_IN = r"""#!/usr/bin/env bash
echo "$*" >>"${0%/*}/calls"
[[ $1 != fleet ]] || exec "$REAL" "$@"
for word; do
  case ${before:-} in -d) device=$word ;; --report) report=$word ;; esac
  before=$word
done
verdict="0 PASSED: it is no worse than its baseline"
hook=on_$1
eval "${!hook:-}"
[[ $1 != nightly ]] || { mkdir "$report" && echo "$verdict" >"$report/verdict"; }
"""


class ScriptTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="it's 100% ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.dir = self.folder / "state"
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        # As bare as cron's.
        self.environment = {"PATH": "/usr/bin:/bin", "OOMBENCH_BIN": str(self.bin)}
        self.environment["REAL"] = str(OOMBENCH)
        self.install(STAND_IN)

    def install(self, code):
        (self.bin / "oombench").write_text(code)
        (self.bin / "oombench").chmod(0o755)

    def wrap_oombench(self, code):
        self.install(f'#!/usr/bin/env bash\n{code}\nexec "$REAL" "$@"\n')

    def expect(self, status, *command, **variables):
        """Runs the command, and returns all that it printed."""
        done = subprocess.run(
            command,
            env=self.environment | variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def take_calls(self):
        calls = self.bin / "calls"
        lines = calls.read_text().splitlines() if calls.exists() else []
        calls.unlink(missing_ok=True)
        return lines
