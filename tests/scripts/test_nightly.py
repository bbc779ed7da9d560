"""Whole nights through nightly.sh. nightly_test.cpp has what needs a card to misbehave."""

import json
import os
import re
import shutil
import subprocess
import time

from programs import (
    DOUBLE,
    NIGHTLY,
    OOMBENCH,
    ROOT,
    TINY_SWEEP,
    ScriptTest,
    needs_double,
    needs_oombench,
)

SIMULATED = ["-d", "sim:t4", *TINY_SWEEP]


@needs_oombench
class NightTest(ScriptTest):
    def setUp(self):
        super().setUp()
        self.wrap_oombench("")

    def night(self, status, *options, **variables):
        return self.expect(status, NIGHTLY, "--dir", self.dir, *options, **variables)

    def files(self, pattern):
        return sorted(self.dir.glob(pattern))

    def accept_as_told(self, output):
        self.assertEqual(self.files("baselines/*"), [])
        self.expect(0, "bash", "-c", re.search("To accept this result: (.*)", output)[1])

    def metrics(self):
        [file] = self.files("metrics/*/*")
        return file.read_text()

    def assert_status_in_metrics(self, status):
        self.assertRegex(self.metrics(), rf'oombench_nightly_status{{device="[^"]+"}} {status}\n')

    def test_each_night_is_kept_with_its_benchmark_and_none_moves_the_baseline(self):
        self.environment |= {"SLURM_ARRAY_TASK_ID": "1", "SLURM_ARRAY_TASK_COUNT": "2"}
        self.accept_as_told(self.night(3, *SIMULATED))
        baseline = (self.dir / "baselines/t4.json").read_text()
        self.assertIn("Published", self.night(0, *SIMULATED, "--report", "night"))
        self.night(1, "-dsim:t4", *TINY_SWEEP, "--capacity=10GiB", "--dir", self.dir)
        self.assert_status_in_metrics(1)
        self.night(3, *SIMULATED, "--headroom", "10%", "--no-publish", "--no-bench")
        self.assertEqual(len(self.files("history/t4/20??-??-??T*.json")), 4)
        self.assertEqual((self.dir / "baselines/t4.json").read_text(), baseline)
        cases = json.loads((self.folder / "night/bench.json").read_text())["benchmarks"]
        self.assertEqual(cases[0]["name"], "resnet50/batch:1/steps:5")
        self.expect(0, OOMBENCH, "publish", "night", "--out", "site")

    def test_a_folder_of_the_first_release_goes_on(self):
        shutil.copytree(ROOT / "tests/data/results/nightly-1", self.dir)
        shutil.copy(ROOT / "results/cards/t4.json", self.folder / "card.json")
        profile = json.loads((self.folder / "card.json").read_text()) | {"name": "my t4"}
        (self.folder / "card.json").write_text(json.dumps(profile))
        # That release called a batch safe which is not.
        report = self.night(1, "-d", "sim:card.json", "-w", "vgg16", "--steps", "10,100")
        self.assertIn("changed: oombench: 0.1.0 -> ", report)
        self.assertIn("the safe batch for 100 steps fell from 152", report)
        self.assertEqual(len(self.files("history/*/*")), 2)
        self.assertEqual(len(self.files("history/*")), 1)
        self.assertIn("<figcaption>History", self.files("site/cards/*")[0].read_text())

    def test_a_night_that_checks_nothing_replaces_the_last_pass(self):
        self.accept_as_told(self.night(3, *SIMULATED))
        for status, options in [
            (2, "--preset slow"),
            (2, "--shard 1/2"),
            (3, "--time-limit 1e-6s"),
        ]:
            self.night(0, *SIMULATED, "--no-publish", "--no-bench")
            self.assert_status_in_metrics(0)
            self.night(status, *SIMULATED, *options.split())
            self.assert_status_in_metrics(status)

    def test_on_a_full_disk_the_metrics_do_not_keep_a_pass(self):
        self.accept_as_told(self.night(3, *SIMULATED))
        for blocks in [0, 4]:
            self.night(0, *SIMULATED)
            limited = ["bash", "-c", f'ulimit -f {blocks}; exec "$@"', "-", NIGHTLY]
            self.expect(4, *limited, "--dir", self.dir, *SIMULATED)
            self.assertNotIn("} 0", "".join(file.read_text() for file in self.files("metrics/*/*")))
        self.assert_status_in_metrics(4)

    def test_nights_do_not_overlap_and_a_signal_ends_the_sweep(self):
        report = self.folder / "report"
        endless = ["-d", "sim:t4", "-w", "mask-rcnn", "--steps", "1000000000", "--report", report]
        command = [NIGHTLY, "--dir", self.dir, *endless]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL) as first:
            try:
                while not (report / "run.log").exists() and first.poll() is None:
                    time.sleep(0.02)
                self.assertIn("still running", self.night(3, *SIMULATED))
                self.assertIn("has no baseline", self.night(3, *SIMULATED, "-d", "sim:l4"))
            finally:
                first.terminate()
            self.assertEqual(first.wait(60), 3)
        self.assertEqual((report / "verdict").read_text(), "3 INCONCLUSIVE: interrupted\n")
        self.assertIn("has no baseline", self.night(3, *SIMULATED))

    def test_a_closed_pipe_changes_no_verdict(self):
        self.accept_as_told(self.night(3, *SIMULATED))
        closed = [
            "bash",
            "-c",
            'exec 5<>pipe >pipe 5<&-; exec "$@"',
            "-",
            NIGHTLY,
            "--dir",
            self.dir,
        ]
        os.mkfifo(self.folder / "pipe")
        self.expect(4, *closed, "--help")
        self.expect(0, *closed, *SIMULATED)
        self.expect(1, *closed, *SIMULATED, "--capacity", "10GiB")
        self.expect(0, *closed, "--accept", self.files("history/*/*")[0])
        self.assertEqual(len((self.dir / "accepted.log").read_text().splitlines()), 2)

    def test_a_failed_write_leaves_the_baseline_whole_and_no_scratch_file(self):
        self.accept_as_told(self.night(3, *SIMULATED))
        baseline = self.dir / "baselines/t4.json"
        before = baseline.read_text()
        large = self.folder / "large.json"
        large.write_text(before + "\n" * 9000)
        limited = ["bash", "-c", 'ulimit -f 4; exec "$@"', "-", NIGHTLY, "--dir", self.dir]
        self.assertIn("cannot write", self.expect(4, *limited, "--accept", large))
        self.assertEqual(self.files("baselines/*"), [baseline])
        self.assertEqual(baseline.read_text(), before)

    def test_bad_usage_runs_nothing(self):
        for options in ["-d auto", "--device=cuda:all", "--out x", "--resume", "-d", "--report ."]:
            with self.subTest(options):
                self.night(2, *options.split())
        self.assertIn("HOME is not set", self.expect(2, NIGHTLY))
        self.assertIn("no program", self.night(3, OOMBENCH_BIN=str(self.folder)))
        self.assertEqual(self.files("history/*"), [])

    @needs_double
    def test_a_night_with_no_gpu_is_inconclusive(self):
        output = self.night(3, LD_LIBRARY_PATH=str(DOUBLE), OOMBENCH_DOUBLE="cards=0")
        self.assertIn("finds no card", output)
        self.assertEqual(self.files("history/*"), [])

    def test_only_a_whole_result_is_accepted(self):
        sweep = [OOMBENCH, "run", "-d", "sim:t4", *TINY_SWEEP, "--out"]
        self.expect(0, *sweep, "whole.json")
        self.expect(0, *sweep, "shard.json", "--shard", "0/2")
        self.expect(3, *sweep, "stopped.json", "--time-limit", "0.000001s")
        text = (self.folder / "whole.json").read_text()
        (self.folder / "cut.json").write_text(text[:500])
        whole = json.loads(text) | {"environment": {"uuid": "GPU-other"}}
        [cell] = whole["cells"]
        changed = {"empty": [], "twice": [cell, cell], "above": [cell | {"max_batch": 1}]}
        for name, cells in changed.items():
            (self.folder / f"{name}.json").write_text(json.dumps(whole | {"cells": cells}))
        refused = {3: "shard stopped empty", 2: "cut absent whole twice above"}
        for status, name in [(key, name) for key in refused for name in refused[key].split()]:
            with self.subTest(name):
                self.night(status, "--accept", "whole.json", f"{name}.json")
                self.assertEqual(self.files("baselines/*"), [])

        published = json.loads((ROOT / "results/simulated/t4.json").read_text())["cells"]
        verdict = next(cell["verified"] for cell in published if cell["verified"])
        refuted = whole | {"cells": [cell | {"verified": verdict | {"passed": False}}]}
        (self.folder / "refuted.json").write_text(json.dumps(refuted))
        self.assertIn("failed in real PyTorch", self.night(3, "--accept", "refuted.json"))
        self.assertEqual(self.files("baselines/*"), [])

        document = json.loads(text)
        for name in ["../../x", "..|..|x", '=<b>"a"\n$(b)', "x" * 300]:
            document["card"]["name"] = name
            (self.folder / "odd.json").write_text(json.dumps(document, indent=2))
            self.night(0, "--accept", "odd.json")
        names = [file.name for file in self.files("baselines/*")]
        self.assertEqual([bool(re.fullmatch(r"[\w-]+\.json", name)) for name in names], [True] * 4)
