"""The scripts in scripts/slurm, on the cluster that with-slurm.sh starts."""

import json
import os
import time
import unittest

from programs import OOMBENCH, ROOT, TINY_SWEEP, ScriptTest

SWEEP = ROOT / "scripts/slurm/sweep.sh"
FLEET = ROOT / "scripts/slurm/check-fleet.sh"


class SlurmCases(ScriptTest):
    def setUp(self):
        super().setUp()
        # These cases drain a node, so they must never reach any other cluster.
        self.environment["SLURM_CONF"] = os.environ["SLURM_FOLDER"] + "/slurm.conf"

    def wait_for_jobs(self):
        deadline = time.monotonic() + 120
        while queue := self.expect(0, "squeue", "--noheader"):
            self.assertLess(time.monotonic(), deadline, queue)
            time.sleep(0.2)

    def fleet(self, status, partition, *options, **variables):
        command = [FLEET, "--partition", partition, "--dir", self.dir, "--wait", "120", *options]
        return self.expect(status, *command, **variables)

    def test_a_lost_shard_is_named_and_the_resumed_sweep_equals_one_run(self):
        self.wrap_oombench('[[ $1 != run ]] || echo "$3" >>"${0%/*}/calls"; eval "${DIE:-}"')
        options = ["-d", "sim:t4", *TINY_SWEEP, "--precision", "fp32", "--precision", "amp"]
        options += ["--allocator", "direct", "--allocator", "pytorch,expandable_segments:True"]
        sweep = [SWEEP, "--shards", "3", "--dir", self.dir, *options]
        self.expect(0, *sweep, DIE="[[ $3 != 1/3 ]] || kill -9 $$")
        self.wait_for_jobs()
        self.assertIn("1 of 3 shards missing: 1/3", (self.dir / "merge.log").read_text())
        self.assertEqual((self.dir / "status").read_text(), "3\n")
        self.assertFalse((self.dir / "result.json").exists())
        self.assertEqual(sorted(self.take_calls()), ["0/3", "1/3", "2/3"])

        self.assertIn("exists", self.expect(2, *sweep))
        self.assertIn("these options", self.expect(2, *sweep, "--resume", "--headroom", "9%"))
        # What a task leaves behind when it was stopped on another card.
        checkpoint = self.dir / "shards/1/result.json.checkpoint"
        self.expect(0, OOMBENCH, "run", "-d", "sim:rtx-3090", *TINY_SWEEP, "--out", checkpoint)
        self.expect(0, *sweep, "--resume")
        self.wait_for_jobs()
        self.assertEqual(set(self.take_calls()), {"1/3"})
        self.assertEqual((self.dir / "status").read_text(), "0\n")
        self.expect(0, OOMBENCH, "run", *options, "--out", "whole.json")
        merged, whole = (
            json.loads(file.read_text()) | {"timing": None}
            for file in [self.dir / "result.json", self.folder / "whole.json"]
        )
        self.assertEqual(len(whole["cells"]), 4)
        self.assertEqual(merged, whole)

    def test_each_shard_gets_one_gpu(self):
        self.expect(0, SWEEP, "--shards=2", "--dir", self.dir, on_run="echo $CUDA_VISIBLE_DEVICES")
        self.wait_for_jobs()
        first, second = (log.read_text() for log in self.dir.glob("logs/*"))
        self.assertRegex(first + second, r"^[01]\n[01]\n$")

    def test_nights_of_a_fleet(self):
        unchecked = 'echo "sees $CUDA_VISIBLE_DEVICES"; verdict="3 INCONCLUSIVE: no baseline"'
        output = self.fleet(
            3, "gpu", "-w", "vgg16", "--", "train.py", "-d", "3", on_nightly=unchecked
        )
        self.assertRegex(output, r"Inconclusive:\n  wren cuda:0  no baseline")
        nights = [call for call in self.take_calls() if call.startswith("nightly")]
        self.assertEqual(len(nights), 2)
        for call in nights:
            self.assertRegex(
                call, "-d cuda:[01] --report .* --no-publish -w vgg16 -- train.py -d 3$"
            )
        [log] = self.dir.rglob("job.log")
        self.assertEqual(log.read_text(), "sees 0,1\n" * 2)

        (self.dir / "history").mkdir()
        (self.dir / "history/damaged.json").write_text("{")
        worse = '[[ $device != cuda:1 ]] || verdict="1 REGRESSED: GPU-1 is worse"'
        output = self.fleet(1, "all", on_nightly=worse)
        self.assertIn("1 of 3 GPUs passed", output)
        self.assertRegex(output, r"Regressed:\n  wren cuda:1  GPU-1 is worse.*\n\n")
        self.assertRegex(output, r"Never ran:\n  dodo cuda:0  the node is down\*?\n\n")
        self.assertIn("no GPU there: login", output)
        self.assertIn("Publishing failed", output)
        self.assertEqual(
            [file.read_text() for file in self.dir.glob("fleet/all/*/*.txt")], [output]
        )

        self.assertIn("Publishing failed", self.fleet(4, "gpu"))
        (self.dir / "history/damaged.json").unlink()
        faulty = '[[ $device == cuda:1 ]] || verdict="4 FAULT: the selftest did not pass"'
        output = self.fleet(4, "gpu", on_nightly=faulty)
        self.assertRegex(output, r"Faults:\n  wren cuda:0  the selftest did not pass")
        self.assertIn("2 of 2 GPUs passed", self.fleet(0, "gpu"))

        # That pass is on disk, and must count for none of these nights.
        self.assertIn("left no verdict", self.fleet(3, "gpu", on_nightly="kill -9 $$"))
        output = self.fleet(3, "gpu", "--sbatch=--hold", "--wait=1")
        self.assertIn("wren cuda:1  cancelled while still pending", output)
        self.wait_for_jobs()
        self.assertRegex(self.fleet(3, "gpu", "--sbatch=--mem=9T"), "Never ran:\n  wren .*sbatch")
        self.expect(0, "scontrol", "update", "node=wren", "state=drain", "reason=test")
        self.addCleanup(self.expect, 0, "scontrol", "update", "node=wren", "state=resume")
        self.assertIn("wren cuda:0  the node is drain", self.fleet(3, "gpu"))
        self.assertIn("no node with a GPU", self.fleet(3, "absent"))


if __name__ == "__main__":
    unittest.main()
