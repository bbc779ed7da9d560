#!/usr/bin/env python3
"""Makes results/simulated and the tables beside it, or checks that they are current.

If it is interrupted, the same command goes on from the last cell that was finished.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TABLES = ["tables.md", "tables.csv", "tables.json"]
CARDS = ["t4", "l4", "a10g", "rtx-3090", "rtx-4090", "rtx-5090"]
CARDS += ["a100-40gb", "l40s", "a100-80gb", "h100-80gb", "h200", "b200"]
FP32_ONLY_CARDS = ["rtx-2080-ti", "rtx-3060-12gb", "v100-16gb"]
#: A detector's step costs in proportion to its batch, so these cards and amp stop at 1,000 steps.
SHORT_RUN_CARDS = ["l40s", "a100-80gb", "h200", "b200"]
#: Remedies and survival curves double the time, so one sweep has them.
SWEEP_WITH_REMEDIES = "rtx-3090"

Document = dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    card: str
    precision: str

    @property
    def name(self) -> str:
        return self.card if self.precision == "fp32" else f"{self.card}-{self.precision}"

    def run(self, program: Path, folder: Path) -> Document:
        """Takes over whatever an earlier call left in `folder`."""
        path = folder / f"{self.name}.json"
        command = [str(program), "run", "--device", f"sim:{self.card}", "--shard", "0/1"]
        command += ["--precision", self.precision, "--out", str(path), "--resume"]
        if self.precision != "fp32" or self.card in SHORT_RUN_CARDS:
            command += ["--steps", "100,1000"]
        if self.name != SWEEP_WITH_REMEDIES:
            command.append("--no-remedies")
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return read(path)


def sweeps_of(cards: list[str]) -> list[Sweep]:
    amp = [Sweep(card, "amp") for card in cards if card not in FP32_ONLY_CARDS]
    return [Sweep(card, "fp32") for card in cards] + amp


def read(path: Path) -> Document:
    document: Document = json.loads(path.read_text())
    return document


def write(path: Path, document: Document) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(document, separators=(",", ":")) + "\n")
    draft.replace(path)


def keep_verdicts(stored: Document, fresh: Document) -> None:
    """A pass in PyTorch holds for the same batches on the same card. A failure always stays."""

    def claims(run: Document, cell: Document) -> Any:
        return run["card"], cell["definition"], [(s["steps"], s["batch"]) for s in cell["safe"]]

    earlier = {cell["workload"]: cell for cell in stored["cells"] if cell["verified"]}
    for cell in fresh["cells"]:
        old = earlier.get(cell["workload"])
        if old and (not old["verified"]["passed"] or claims(stored, old) == claims(fresh, cell)):
            cell["verified"] = old["verified"]


def tables(program: Path, results: Path) -> dict[Path, bytes]:
    with tempfile.TemporaryDirectory() as site:
        folders = [str(results / "simulated"), str(results / "measured")]
        subprocess.run([str(program), "publish", *folders, "--out", site], check=True)
        return {results / name: Path(site, name).read_bytes() for name in TABLES}


def stale_files(program: Path, results: Path, sweeps: list[Sweep]) -> list[Path]:
    stale = [path for path, text in tables(program, results).items() if path.read_bytes() != text]
    for sweep in sweeps:
        path = results / "simulated" / f"{sweep.name}.json"
        stored = read(path)
        with tempfile.TemporaryDirectory() as folder:
            fresh = sweep.run(program, Path(folder))
        keep_verdicts(stored, fresh)
        if fresh | {key: stored[key] for key in ("timing", "environment")} != stored:
            stale.append(path)
    return stale


def remake(program: Path, results: Path, sweeps: list[Sweep]) -> None:
    # Cells of another build may differ, so each build has a folder of its own.
    build = hashlib.sha256(program.read_bytes()).hexdigest()[:16]
    unfinished = results / "unfinished"
    (unfinished / build).mkdir(parents=True, exist_ok=True)
    for sweep in sweeps:
        fresh = sweep.run(program, unfinished / build)
        path = results / "simulated" / f"{sweep.name}.json"
        if path.exists():
            keep_verdicts(read(path), fresh)
        write(path, fresh)
    shutil.rmtree(unfinished)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cards", nargs="*", default=FP32_ONLY_CARDS + CARDS, help="default: all published cards")
    add("--program", type=Path, default=ROOT / "build/bin/oombench")
    add("--results", type=Path, default=ROOT / "results", help="default: the checkout's")
    add("--check", action="store_true", help="change nothing; exit 1 if stale")
    add("--tables-only", action="store_true", help="simulate nothing")
    options = parser.parse_args(arguments)
    program, results, sweeps = options.program, options.results, sweeps_of(options.cards)

    if options.check:
        stale = stale_files(program, results, [] if options.tables_only else sweeps)
        for path in stale:
            print(f"{path} is out of date; run scripts/dev/update_results.py", file=sys.stderr)
        return 1 if stale else 0

    if not options.tables_only:
        remake(program, results, sweeps)
    for path in (results / "simulated").glob("*.json"):
        write(path, read(path))  # `oombench verify` leaves a file indented, and thrice as large.
    for path, content in tables(program, results).items():
        path.write_bytes(content)
    return 0


if __name__ == "__main__":
    sys.exit(main())
