"""The README and the manual: their commands run, their options exist, and their links lead on."""

import functools
import re
import subprocess
import sys
from pathlib import Path

from programs import BUILD, OOMBENCH, ROOT, ScriptTest, needs_oombench

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- needs [^\n]* -->\n)?```sh\n(.*?)^```", re.M | re.S)


def script_of(page):
    blocks = "".join(code for needs, code in BLOCK.findall(page.read_text()) if not needs)
    return re.sub(
        r"^(.*?) +# exits (\d)$", r"status=0; \1 || status=$?; ((status == \2))", blocks, flags=re.M
    )


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@functools.cache
def help_of(command):
    return subprocess.run([OOMBENCH, command, "--help"], capture_output=True, check=True, text=True)


@needs_oombench
class DocsTest(ScriptTest):
    def test_commands_run(self):
        scripts = {page: script for page in PAGES if (script := script_of(page))}
        self.assertGreaterEqual(len(scripts), 8)
        self.environment = {
            "PATH": f"{BUILD}/bin:{Path(sys.executable).parent}:/usr/bin:/bin",
            "OOMBENCH_BIN": str(BUILD / "bin"),
            "CUDA_VISIBLE_DEVICES": "",
            "HOME": str(self.folder),
        }
        for page, script in scripts.items():
            with self.subTest(page.name):
                start = self.folder / page.stem
                start.mkdir()
                for name in ["scripts", "tests", "results"]:
                    (start / name).symlink_to(ROOT / name)
                self.expect(0, "bash", "-exo", "pipefail", "-c", f"cd {page.stem}\n{script}")

    def test_quoted_reports_are_the_stored_one(self):
        stored = ROOT / "results/simulated/rtx-3090.json"
        report = subprocess.check_output([OOMBENCH, "show", "--details", stored], text=True)
        lines = [line.split() for line in report.splitlines()]
        manual = "".join(page.read_text() for page in PAGES)
        quoted = "".join(re.findall(r"^```report\n(.*?)^```", manual, re.M | re.S)).splitlines()
        self.assertGreater(len(quoted), 20)
        self.assertEqual([line for line in quoted if line.split() not in lines], [])

    def test_options_exist(self):
        commands = [
            found
            for page in PAGES
            for found in re.findall(
                r"\boombench (\w+)((?: [^`#\n|]*)? --[^`#\n|]*)", page.read_text()
            )
        ]
        self.assertGreater(len(commands), 20)
        for command, words in commands:
            for option in re.findall(r"--[a-z-]+", words):
                self.assertIn(option + " ", help_of(command).stdout, f"oombench {command}{words}")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {link}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name}: {link}")
