"""nightly.sh: its control flow against a stand-in, and whole nights with the built programs."""

import json
import os
import re
import subprocess
import time

from programs import DOUBLE, NIGHTLY, OOMBENCH, TINY_SWEEP, ScriptTest, needs_double, needs_oombench


class NightTest(ScriptTest):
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


class ControlFlowTest(NightTest):
    def setUp(self):
        super().setUp()
        self.accept_as_told(self.night(3))
        self.take_calls()

    def commands(self):
        return [call.split()[0] for call in self.take_calls()]

    def test_options_reach_the_commands_that_take_them(self):
        self.night(0, "--allow=display", "-w", "vgg16", "--speed-tolerance", "3%", "-dcuda:0")
        selftest, run, compare, publish = self.take_calls()
        self.assertRegex(selftest, "^selftest -d cuda:0 --allow display --out")
        self.assertRegex(run, "^run -d cuda:0 --shard 0/1 --out .* --allow display -w vgg16$")
        self.assertRegex(compare, "baselines/GPU-0.json .*result.json --speed-tolerance 3% ")
        self.assertEqual(publish, f"publish {self.dir}/history --out {self.dir}/site")

    def test_each_night_is_kept_and_none_moves_the_baseline(self):
        baseline = (self.dir / "baselines/GPU-0.json").read_text()
        self.night(0, on_run='echo >>"$out"')
        self.night(1, on_run='echo >>"$out"', on_compare="exit 1")
        self.assertEqual(len(self.files("history/GPU-0/20??-??-??T*.json")), 3)
        self.assertEqual((self.dir / "baselines/GPU-0.json").read_text(), baseline)

    def test_another_card_needs_its_own_baseline(self):
        for _ in range(2):
            self.assertIn("GPU-1 has no baseline", self.night(3, "-d", "cuda:1"))

    def test_nothing_unchecked_passes(self):
        for status, variables in [
            (4, {"on_selftest": "exit 4"}),
            (3, {"on_selftest": "exit 3"}),
            (4, {"on_run": 'rm "$out"'}),
            (2, {"on_run": 'rm "$out"; exit 2'}),
            (4, {"on_run": "kill -9 $$"}),
            (3, {"on_run": "exit 3"}),
            (4, {"on_run": "exit 4", "on_compare": "exit 3"}),
            (1, {"on_run": "exit 4", "on_compare": "exit 1"}),
            (2, {"on_compare": "exit 2"}),
            (3, {"on_compare": "exit 3"}),
            (4, {"on_compare": "kill -9 $$"}),
            (3, {"OOMBENCH_BIN": str(self.folder)}),
        ]:
            with self.subTest(variables):
                self.night(status, **variables)
                self.assertIn(
                    f'oombench_nightly_status{{device="cuda-0"}} {status}', self.metrics()
                )

    def test_a_failed_selftest_ends_the_night_and_replaces_the_last_metrics(self):
        self.night(0)
        self.assertIn('compared{device="cuda-0"} 1', self.metrics())
        self.take_calls()
        self.night(4, on_selftest="exit 4")
        self.assertEqual(self.commands(), ["selftest"])
        self.assertNotIn("compared", self.metrics())

    def test_only_a_slowdown_is_run_again_and_only_once(self):
        for status, sweeps, variables in [
            (1, 1, {"on_compare": "exit 1"}),
            (1, 2, {"on_compare": "slower"}),
            (0, 2, {"on_compare": "again || slower"}),
            (3, 2, {"on_compare": "again && exit 3; slower"}),
            (3, 2, {"on_compare": "slower", "on_run": 'if again; then rm "$out"; exit 3; fi'}),
        ]:
            with self.subTest(variables):
                kept = len(self.files("history/*/*"))
                self.night(status, **variables)
                self.assertEqual(self.commands().count("run"), sweeps)
                self.assertEqual(len(self.files("history/*/*")), kept + 1)

    def test_publishing_never_softens_the_verdict(self):
        self.assertIn("Nothing was published", self.night(0, on_publish="exit 3"))
        self.assertIn("publishing failed", self.night(4, on_publish="exit 2"))
        self.night(0, "--no-publish", on_publish="exit 2")
        for publish in ["exit 0", "exit 3", "exit 4"]:
            self.night(1, on_compare="exit 1", on_publish=publish)
            self.night(3, on_compare="exit 3", on_publish=publish)

    def test_nights_do_not_overlap_and_a_signal_ends_the_sweep(self):
        started, report = self.folder / "started", self.folder / "report"
        hang = 'echo $$ >"$STARTED.new"; mv "$STARTED.new" "$STARTED"; exec sleep 60'
        with subprocess.Popen(
            [NIGHTLY, "--dir", self.dir, "--report", report],
            env=self.environment | {"on_run": hang, "STARTED": str(started)},
            stdout=subprocess.DEVNULL,
        ) as first:
            try:
                while not started.exists() and first.poll() is None:
                    time.sleep(0.02)
                self.take_calls()
                self.assertIn("still running", self.night(3))
                self.assertEqual(self.take_calls(), [])
                self.assertIn("has no baseline", self.night(3, "-d", "cuda:1"))
            finally:
                first.terminate()
            self.assertEqual(first.wait(30), 3)
        self.assertRaises(ProcessLookupError, os.kill, int(started.read_text()), 0)
        self.assertEqual((report / "verdict").read_text(), "3 INCONCLUSIVE: interrupted\n")
        self.night(0)

    def test_a_closed_pipe_changes_no_verdict(self):
        closed = ["bash", "-c", 'exec 5<>"$PIPE" >"$PIPE" 5<&-; exec "$@"', "-", NIGHTLY]
        pipe = str(self.folder / "pipe")
        os.mkfifo(pipe)
        self.expect(4, *closed, "--dir", self.dir, "--help", PIPE=pipe)
        self.assertEqual(self.take_calls(), [])
        self.expect(0, *closed, "--dir", self.dir, PIPE=pipe)
        self.expect(1, *closed, "--dir", self.dir, PIPE=pipe, on_compare="echo worse; exit 1")
        result = self.files("history/*/*")[0]
        self.expect(0, *closed, "--dir", self.dir, "--accept", result, PIPE=pipe)
        self.assertEqual(len((self.dir / "accepted.log").read_text().splitlines()), 2)

    def test_a_failed_write_leaves_the_baseline_whole_and_no_scratch_file(self):
        baseline = self.dir / "baselines/GPU-0.json"
        before = baseline.read_text()
        large = self.folder / "large.json"
        large.write_text(before + "\n" * 9000)
        limited = ["bash", "-c", 'ulimit -f 4; exec "$@"', "-", NIGHTLY, "--dir", self.dir]
        self.assertIn("cannot write", self.expect(4, *limited, "--accept", large))
        self.assertEqual(self.files("baselines/*"), [baseline])
        self.assertEqual(baseline.read_text(), before)

    def test_a_verdict_that_cannot_be_written_is_no_pass(self):
        self.assertIn("verdict cannot be", self.night(4, on_run='mkdir "${out%/*}/verdict"'))
        self.assertIn('oombench_nightly_status{device="cuda-0"} 4', self.metrics())

    def test_bad_usage_runs_nothing(self):
        for options in [
            "-d auto",
            "--device=cuda:all",
            "--shard 1/2",
            "--out x",
            "-d",
            "--report .",
        ]:
            with self.subTest(options):
                self.night(2, *options.split())
        self.assertIn("HOME is not set", self.expect(2, NIGHTLY))
        self.assertEqual(self.take_calls(), [])


class BuiltNightTest(NightTest):
    @needs_double
    def test_a_driver_that_keeps_600_mib_more_fails_the_gate(self):
        # The selftest takes minutes on the CPU, and has tests of its own.
        self.wrap_oombench("case $1 in selftest) exit 0 ;; publish) exit 3 ;; esac")
        self.environment["LD_LIBRARY_PATH"] = str(DOUBLE)
        self.accept_as_told(self.night(3, *TINY_SWEEP, OOMBENCH_DOUBLE="context_mib=300"))
        self.night(0, *TINY_SWEEP, OOMBENCH_DOUBLE="context_mib=300")
        output = self.night(1, *TINY_SWEEP, OOMBENCH_DOUBLE="context_mib=900")
        self.assertRegex(output, r"usable.*600(\.0)? MiB")
        self.assertIn("oombench trial -w resnet50", output)
        self.assertRegex(output, "REGRESSED: GPU-a0a0.* is worse")

    @needs_double
    def test_a_night_with_no_gpu_is_inconclusive(self):
        self.wrap_oombench("")
        output = self.night(3, LD_LIBRARY_PATH=str(DOUBLE), OOMBENCH_DOUBLE="cards=0")
        self.assertIn("finds no card", output)
        self.assertEqual(self.files("history/*"), [])

    @needs_oombench
    def test_a_simulated_card_is_kept_by_name_and_is_not_sharded(self):
        self.wrap_oombench("[[ $1 != selftest ]] || exit 4")
        self.environment |= {"SLURM_ARRAY_TASK_ID": "1", "SLURM_ARRAY_TASK_COUNT": "2"}
        options = ["-d", "sim:t4", "--no-publish", *TINY_SWEEP]
        self.accept_as_told(self.night(3, *options))
        self.assertEqual(self.files("baselines/*"), [self.dir / "baselines/t4.json"])
        self.night(0, *options)
        self.night(3, *options, "--headroom", "10%")

    @needs_oombench
    def test_only_a_whole_result_is_accepted(self):
        self.wrap_oombench("")
        sweep = [OOMBENCH, "run", "-d", "sim:t4", *TINY_SWEEP, "--out"]
        self.expect(0, *sweep, "whole.json")
        self.expect(0, *sweep, "shard.json", "--shard", "0/2")
        self.expect(3, *sweep, "stopped.json", "--time-limit", "0.000001s")
        text = (self.folder / "whole.json").read_text()
        (self.folder / "cut.json").write_text(text[:500])
        for status, name in [(3, "shard"), (3, "stopped"), (2, "cut"), (2, "absent"), (2, "whole")]:
            with self.subTest(name):
                self.night(status, "--accept", "whole.json", f"{name}.json")
                self.assertEqual(self.files("baselines/*"), [])

        document = json.loads(text)
        for name in ["../../x", "..|..|x", '=<b>"a"\n$(b)', "x" * 300]:
            document["card"]["name"] = name
            (self.folder / "odd.json").write_text(json.dumps(document, indent=2))
            self.night(0, "--accept", "odd.json")
        names = [file.name for file in self.files("baselines/*")]
        self.assertEqual([bool(re.fullmatch(r"[\w-]+\.json", name)) for name in names], [True] * 4)
