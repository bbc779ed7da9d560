"""What results/ holds, and the script that makes it."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import jsonschema
from programs import OOMBENCH, ROOT, needs_oombench

sys.path.insert(0, str(ROOT / "scripts/dev"))
import update_results

RESULTS = ROOT / "results"


class ShippedResultsTest(unittest.TestCase):
    def test_the_tables_follow_their_schema_and_it_describes_every_field(self):
        schema = json.loads((RESULTS / "schema/tables-1.schema.json").read_text())
        tables = json.loads((RESULTS / "tables.json").read_text())
        jsonschema.validate(tables, schema)
        self.assertEqual([*tables["rows"][0]], [*schema["definitions"]["row"]["properties"]])

    @needs_oombench
    def test_every_sweep_has_settled_every_workload_of_its_precision(self):
        cards = update_results.CARDS + update_results.FP32_ONLY_CARDS
        for precision in ["fp32", "amp"]:
            command = [OOMBENCH, "run", "-d", "sim:t4", "--precision", precision, "--json"]
            planned = subprocess.run([*command, "--time-limit", "0.001s"], capture_output=True)
            expected = [(c["definition"], "ok") for c in json.loads(planned.stdout)["cells"]]
            for sweep in update_results.sweeps_of(cards):
                if sweep.precision == precision:
                    cells = update_results.read(RESULTS / f"simulated/{sweep.name}.json")["cells"]
                    self.assertEqual([(c["definition"], c["outcome"]) for c in cells], expected)

    @needs_oombench
    def test_a_sweep_rejects_the_batch_that_real_pytorch_refuted_on_a_b200(self):
        sweep = "run -d sim:b200 -w mask-rcnn --precision amp --batch 139 --steps 100 --no-remedies"
        finished = subprocess.run([OOMBENCH, *sweep.split(), "--json"], capture_output=True)
        self.assertIn(json.loads(finished.stdout)["cells"][0]["safe"][0]["batch"], range(1, 139))

    def test_the_folder_stays_under_15_mb(self):
        self.assertLess(sum(path.stat().st_size for path in RESULTS.rglob("*")), 15_000_000)


@needs_oombench
class UpdateTest(unittest.TestCase):
    def setUp(self):
        self.results = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ["simulated", "measured"]:
            (self.results / name).mkdir()
        self.stored = self.results / "simulated/t4.json"
        self.logs = []
        self.sweeps_until_interrupt = None

    def update(self, *options):
        """Runs the script with a catalogue of one workload."""
        real_run = subprocess.run

        def run(command, **settings):
            if command[1] == "run":
                if len(self.logs) == self.sweeps_until_interrupt:
                    raise KeyboardInterrupt
                command = [*command, "-w", "unet3d"]
            done = real_run(command, stderr=subprocess.PIPE, text=True, **settings)
            if command[1] == "run":
                self.logs.append(done.stderr)
            return done

        arguments = ["t4", "--program", str(OOMBENCH), "--results", str(self.results), *options]
        with mock.patch("subprocess.run", run):
            return update_results.main(arguments)

    def change_cell(self, change):
        document = update_results.read(self.stored)
        change(document["cells"][0])
        update_results.write(self.stored, document)

    def test_an_interrupted_update_keeps_its_finished_sweeps(self):
        self.sweeps_until_interrupt = 1
        self.assertRaises(KeyboardInterrupt, self.update)
        self.sweeps_until_interrupt = None
        self.assertEqual(self.update(), 0)
        self.assertEqual(["Resuming after 1 of 1" in log for log in self.logs], [0, 1, 0])
        self.assertFalse((self.results / "unfinished").exists())
        self.assertEqual(self.update("--check"), 0)
        self.change_cell(lambda cell: cell.update(max_batch=cell["max_batch"] + 1))
        self.update("--tables-only")
        self.assertEqual(self.update("--check"), 1)

    def test_a_pass_in_pytorch_is_kept_for_the_same_batches_and_a_failure_always(self):
        shipped = update_results.read(RESULTS / "simulated/rtx-3090.json")["cells"][0]["verified"]
        self.update()
        for passed, same_batches in [(True, True), (True, False), (False, False)]:
            verdict = shipped | {"passed": passed}
            self.change_cell(lambda cell: cell.update(verified=verdict))
            if not same_batches:
                self.change_cell(lambda cell: cell["safe"][-1].update(batch=0))
            self.update()
            kept = update_results.read(self.stored)["cells"][0]["verified"]
            self.assertEqual(kept, verdict if same_batches or not passed else None)
