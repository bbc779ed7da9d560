"""`oombench verify` against a pretend Python, and its Python side against a pretend PyTorch."""

import json
import sys
from unittest import mock

from programs import BUILD, OOMBENCH, ROOT, ScriptTest, needs_oombench

sys.path.insert(0, str(ROOT / "harness/pytorch/python"))
import torch_attempt

GIB = 2**30
T4 = {
    "torch": "2.8.0",
    "torchvision": "0.23.0",
    "card": "Tesla T4",
    "compute_capability": "7.5",
    "total_bytes": 15 * GIB,
    "free_bytes": 14 * GIB,
}
STORED = json.loads((ROOT / "tests/data/results/run-1.json").read_text())
PARAMETERS = STORED["cells"][0]["parameters"]

#: It speaks as torch_attempt.py does. `trouble` is an expression that may give another outcome.
PRETEND_PYTHON = """#!/usr/bin/python3
import json, os, sys, time
card, limit, trouble = json.loads(os.environ["PRETEND"])
for line in sys.stdin:
    request = json.loads(line)
    reply = {"outcome": "ok", **card}
    if "batch" in request:
        with open("requests", "a") as requests:
            requests.write(line)
        taken = json.loads(request.get("virtual_card", "{}")).get("taken_bytes")
        outcome = eval(trouble, {"time": time, "taken": taken, **request})
        outcome = outcome or ("oom" if request["batch"] > limit else "ok")
        reply = {"outcome": outcome, "message": outcome, "step_seconds": 0.5}
    print(json.dumps(reply), flush=True)
"""


def safe(steps, batch):
    return {**STORED["cells"][0]["safe"][0], "steps": steps, "batch": batch}


def cell(**changes):
    return {
        **STORED["cells"][0],
        "max_batch": 22,
        "safe": [safe(100, 20), safe(1000, 18)],
        **changes,
    }


def result(*cells, **card):
    return {
        **STORED,
        "card": {**STORED["card"], "total_bytes": 15 * GIB, "usable_bytes": 14 * GIB, **card},
        "cells": list(cells) or [cell()],
        "from_a_later_release": [0.1, "é", None],
    }


@needs_oombench
class VerifyTest(ScriptTest):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "result.json"
        self.limit, self.card, self.trouble = 25, T4, "None"
        self.python = self.bin / "python"
        self.python.write_text(PRETEND_PYTHON)
        self.python.chmod(0o755)

    def verify(self, status, document, *options, command=(ROOT / "scripts/verify_torch.py",)):
        if document is not None:
            is_raw = isinstance(document, bytes)
            self.path.write_bytes(document if is_raw else json.dumps(document).encode())
        requests = self.folder / "requests"
        requests.write_text("")
        self.output = self.expect(
            status,
            *[*command, self.path, "--python", self.python, *options],
            OOMBENCH_BIN=str(OOMBENCH.parent),
            PRETEND=json.dumps([self.card, self.limit, self.trouble]),
        )
        self.requests = [json.loads(line) for line in requests.read_text().splitlines()]

    def marks(self):
        return [each.get("verified") for each in json.loads(self.path.read_bytes())["cells"]]

    def test_a_pass_is_marked_and_all_else_is_kept(self):
        timing = {"started_at": "2026-01-01T00:00:00Z", "seconds": 1.0, "samples_per_second": 44.0}
        self.verify(0, result(cell(timing=timing)))
        mark = {
            "passed": True,
            "torch": "2.8.0",
            "torchvision": "0.23.0",
            "card": "Tesla T4",
            "batch": 20,
            "steps": 100,
            "max_batch": 25,
            "timing": {"step_seconds": 0.5},
        }
        expected = result(cell(timing=timing, verified=mark))
        self.assertEqual(json.loads(self.path.read_bytes()), expected)
        self.assertIn("PyTorch 40.0, ours 44.0", self.output)
        self.assertIn("PyTorch 25, ours 22 (simulated)", self.output)

    def test_the_virtual_card_gives_a_simulated_verdict_and_no_speed(self):
        self.card = {**T4, "card": "NVIDIA A10G"}
        self.verify(0, result(), command=(OOMBENCH, "verify"))
        [mark] = self.marks()
        self.assertEqual((mark["source"], mark["taken_percent"]), ("simulated", [0, 2, 4]))
        self.assertIsNone(mark["timing"]["step_seconds"])
        self.assertIn("No real card is used", self.output)
        self.assertIn("SIMULATED", self.output)

    def test_the_virtual_card_does_not_overrule_a_real_one(self):
        self.limit = 19
        self.verify(1, result())
        before, self.limit = self.marks(), 25
        self.verify(0, None, "--on", "virtual")
        self.assertEqual(self.marks(), before)

    def test_out_of_memory_is_a_finding_whatever_else_happens(self):
        self.limit, self.trouble = 19, "precision == 'amp' and 'fault'"
        self.verify(1, result(cell(), cell(precision="amp")))
        failed, unchecked = self.marks()
        self.assertEqual((failed["passed"], failed["max_batch"], unchecked), (False, 19, None))

    def test_a_smaller_safe_batch_that_dies_is_a_finding(self):
        self.trouble = "batch == 18 and 'oom'"
        self.verify(1, result())
        self.assertEqual(self.marks()[0]["batch"], 18)

    def test_an_easier_run_does_not_clear_a_failure(self):
        self.trouble = "steps > 50 and (taken or cap_bytes) and 'oom'"
        self.verify(1, result(), "--on", "virtual")
        self.verify(1, None, "--on", "virtual", "--steps", "5", "--taken", "0%")
        self.verify(1, None, "--on", "card", "--steps", "5")

    def test_other_errors_are_neither_a_pass_nor_out_of_memory(self):
        for outcome, status in [("fault", 4), ("timeout", 3), ("unavailable", 3)]:
            self.trouble = f"precision == 'amp' and '{outcome}'"
            self.verify(status, result(cell(), cell(precision="amp")))
            self.assertIsNone(self.marks()[1])

    def test_an_unfinished_search_gives_no_limit(self):
        for outcome, status in [("fault", 4), ("timeout", 0)]:
            self.trouble = f"batch > 22 and '{outcome}'"
            self.verify(status, result())
            self.assertIsNone(self.marks()[0]["max_batch"])

    def test_safe_batches_get_the_time_first(self):
        self.trouble = "precision == 'amp' and time.sleep(200)"
        self.verify(3, result(cell(), cell(precision="amp")), "--time-limit", "5")
        self.assertEqual([bool(mark) for mark in self.marks()], [True, False])
        self.assertIn("NOT CHECKED: not reached", self.output)

    def test_the_batch_is_the_one_called_safe_for_the_steps(self):
        for steps, claim in [(5, (20, 5)), (101, (18, 101)), (5000, (18, 1000))]:
            self.verify(0, result(), "--steps", str(steps))
            self.assertEqual((self.marks()[0]["batch"], self.marks()[0]["steps"]), claim)

    def test_the_search_finds_every_limit(self):
        for self.limit in [0, 1, 21, 22, 23, 100]:
            self.verify(int(self.limit < 20), result())
            self.assertEqual(self.marks()[0]["max_batch"], self.limit)

    def test_workloads_are_asked_for_by_torchvisions_names(self):
        for name, expected in [
            ("mobilenet-v2", ("classifier", "mobilenet_v2")),
            ("retinanet", ("retinanet", "resnet50")),
        ]:
            self.verify(0, result(cell(workload=name)))
            self.assertEqual((self.requests[0]["family"], self.requests[0]["network"]), expected)

    def test_what_cannot_be_reproduced_is_skipped(self):
        for skipped in [
            cell(workload="v2b"),
            cell(allocator="bfc"),
            cell(allocator="pytorch,memory_fraction:2"),
            cell(precision="fp8"),
            cell(outcome="timeout", safe=[]),
            cell(safe=[safe(100, 0)]),
            cell(parameters={**PARAMETERS, "checkpoint": 1}),
            cell(parameters={**PARAMETERS, "optimizer": "lion"}),
            cell(parameters={**PARAMETERS, "mask_regions": 128}),
        ]:
            self.verify(3, result(skipped))
            self.assertIn("skipped: ", self.output)
            self.assertEqual(self.requests, [])

    def test_only_the_cell_chooses_the_allocator(self):
        options = "pytorch,expandable_segments:true,memory_fraction:0.5,max_split_size_mb:64"
        names = ["pytorch", options, "async", "direct"]
        cells = [cell(allocator=name, safe=[safe(100, 20)]) for name in names]
        self.verify(0, {**result(*cells, capped=True), "environment": {"uuid": "GPU-1"}})
        expected = [
            {},
            {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True,max_split_size_mb:64"},
            {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
            {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"},
        ]
        for request, variables in zip(self.requests[:4], expected, strict=True):
            self.assertEqual(request["environment"], {"CUDA_VISIBLE_DEVICES": "GPU-1", **variables})
            self.assertEqual(request["cap_bytes"], 14 * GIB)
        self.assertEqual(self.requests[1]["memory_fraction"], 0.5)

    def test_a_mig_instance_is_named_as_cuda_knows_it(self):
        self.verify(0, {**result(), "environment": {"uuid": "GPU-1", "mig": "on"}})
        self.assertEqual(self.requests[0]["environment"]["CUDA_VISIBLE_DEVICES"], "MIG-1")

    def test_the_wrong_card_is_refused(self):
        for document, present in [
            (result(test_double=True), {}),
            (result(model="A10"), {"card": "NVIDIA A10G"}),
            (result(model="RTX 3090"), {"card": "NVIDIA GeForce RTX 3090 Ti"}),
            (result(), {"total_bytes": 30 * GIB}),
            (result(), {"free_bytes": 5 * GIB}),
            ({**result(), "source": "measured"}, {}),
        ]:
            self.card = {**T4, **present}
            self.verify(3, document)
            self.assertEqual(self.requests, [])

    def test_a_simulated_card_matches_the_name_that_the_driver_gives(self):
        self.card = {**T4, "card": "NVIDIA A100-SXM4-40GB"}
        self.verify(0, result(model="A100 40GB"))

    def test_bad_input_is_named(self):
        for document, cause in [
            (None, "No such file"),
            (b"", "cut short"),
            (b'{"kind": "run"}', "no schema_version"),
            ({**result(), "kind": "trial"}, "trial"),
            ({**result(), "schema_version": 2}, "schema_version is 2"),
            (result(capped="false"), "must be boolean"),
            (result(cell(safe=[{"steps": 1}])), "batch"),
        ]:
            self.verify(2, document)
            self.assertIn(cause, self.output)
            self.assertIn("result.json", self.output)

    def test_files_saved_on_windows_are_read(self):
        for encoding in ["utf-8-sig", "utf-16"]:
            self.verify(0, json.dumps(result()).encode(encoding))


PRETEND_TORCH = """
import os
from types import SimpleNamespace as Names
__version__ = os.environ.get("PYTORCH_ALLOC_CONF", "2.8.0")
version = Names(cuda="12.8")
cuda = Names(is_available=lambda: True, mem_get_info=lambda: (14 << 30, 15 << 30),
             get_device_name=lambda: "Tesla T4", get_device_capability=lambda: (7, 5),
             get_arch_list=lambda: ["sm_75", "sm_90a", "compute_90"])
"""


class AttemptTest(ScriptTest):
    def start(self, status, torch):
        """Verifies a result that has no twin, so that the card is described and no more."""
        (self.folder / "torch.py").write_text(PRETEND_TORCH + torch)
        (self.folder / "torchvision.py").write_text('__version__ = "0.23.0"')
        (self.folder / "result.json").write_text(json.dumps(result(cell(workload="v2b"))))
        command = [ROOT / "scripts/verify_torch.py", "result.json", "--time-limit", "5"]
        variables = {"PYTHONPATH": str(self.folder), "PYTORCH_ALLOC_CONF": "x:y"}
        return self.expect(status, *command, OOMBENCH_BIN=str(BUILD / "bin"), **variables)

    @needs_oombench
    def test_each_way_to_start(self):
        for torch, status, words in [
            ("print('a banner')", 3, "PyTorch 2.8.0, torchvision 0.23.0, Tesla T4"),
            ("raise ImportError('no torch')", 3, "no torch"),
            ("cuda.is_available = lambda: False", 3, "finds no CUDA card"),
            ("cuda.get_device_capability = lambda: (6, 1)", 3, "so old a card"),
            ("cuda.is_available = lambda: os.kill(os.getpid(), 9)", 4, "status -9"),
            ("import time; time.sleep(200)", 3, "did not start within the time limit"),
        ]:
            self.assertIn(words, self.start(status, torch))

    def answer(self, error=None, refusals=0, **request):
        def run_steps(request, device):
            yield from [9.0, 1.0, 2.0]
            if error:
                raise error

        self.torch = mock.MagicMock()
        self.torch.cuda.mem_get_info.return_value = (90, 100)
        self.torch.cuda.memory_stats.return_value = {"num_ooms": refusals}
        modules = {"torch": self.torch, "torch_workloads": mock.Mock(run_steps=run_steps)}
        request = {
            "batch": 1,
            "native_allocator": True,
            "memory_fraction": 1,
            "cap_bytes": None,
            **request,
        }
        with mock.patch.dict(sys.modules, modules):
            with mock.patch("torch_attempt.describe_card", return_value={"total_bytes": 100}):
                return torch_attempt.answer(request)

    def test_only_the_card_running_out_is_out_of_memory(self):
        for error in [
            type("OutOfMemoryError", (RuntimeError,), {})("Allocation on device"),
            RuntimeError("CUDA error: out of memory\nCUDA kernel errors might be..."),
        ]:
            self.assertIn("out of memory at step 3", self.answer(error)["message"])
        for error in [
            MemoryError(),
            RuntimeError("DefaultCPUAllocator: can't allocate memory"),
            RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR"),
        ]:
            self.assertRaises(type(error), self.answer, error)

    def test_a_vague_failure_is_out_of_memory_only_once_memory_was_refused(self):
        for message in [
            "GET was unable to find an engine to execute this computation",
            "cuDNN error: CUDNN_STATUS_EXECUTION_FAILED_CUDART",
            "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`",
        ]:
            self.assertEqual(self.answer(RuntimeError(message), refusals=3)["outcome"], "oom")
            self.assertRaises(RuntimeError, self.answer, RuntimeError(message))

    def test_the_cap_holds_for_every_allocator(self):
        self.assertEqual(self.answer(cap_bytes=25, memory_fraction=0.5)["step_seconds"], 2.0)
        self.torch.cuda.set_per_process_memory_fraction.assert_called_once_with(0.25)
        self.answer(cap_bytes=25, native_allocator=False)
        self.assertEqual(self.torch.empty.call_args.args, (65,))
