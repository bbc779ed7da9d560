"""The published site, opened from its files in headless Chromium."""

import html
import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import OOMBENCH

PROGRAM = str(OOMBENCH)
CHROMIUM = shutil.which("chromium")
ODD_NAME = '=<img src=x>"a"|b'

# Holds a page in a frame, since a window cannot be as narrow as a phone, and reports on it.
DRIVER = """<!DOCTYPE html>
<iframe src="{page}" width="{width}" height="800" {attributes}></iframe><pre></pre>
<script>
onload = () => {{
  const view = frames[0], page = view.document;
  const shown = (selector) => [...page.querySelectorAll(selector)]
    .filter((element) => element.offsetParent).map((element) => element.innerText);
  const choose = (name, value) => {{
    const filter = page.forms.filters.elements[name];
    filter.value = value;
    filter.dispatchEvent(new view.Event("change", {{ bubbles: true }}));
  }};
  document.querySelector("pre").textContent = JSON.stringify((() => {{ {script} }})());
}};
</script>
"""


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class SiteTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        options = "-d sim:t4 -w mask-rcnn --precision fp32 --precision amp --steps 3,100 --seeds 1"
        run = json.loads(output_of(PROGRAM, "run", *options.split(), "--json"))
        for cell, batches in zip(run["cells"], [(12, 11), (22, 21)], strict=True):
            cell["max_batch"] = max(cell["max_batch"], *batches)
            for safe, batch in zip(cell["safe"], batches, strict=True):
                safe["batch"] = batch
        run["cells"][1]["allocator"] = ODD_NAME
        (cls.folder / "run.json").write_text(json.dumps(run))
        output_of(PROGRAM, "publish", cls.folder / "run.json", "--out", cls.folder / "site")

    def browse(self, page, script, width=1200, attributes=""):
        driver = self.folder / "driver.html"
        driver.write_text(
            DRIVER.format(page=f"site/{page}", script=script, width=width, attributes=attributes)
        )
        dom = output_of(
            CHROMIUM,
            "--headless",
            "--no-sandbox",  # It cannot start one as root, or in most containers.
            "--disable-gpu",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--allow-file-access-from-files",
            f"--user-data-dir={self.folder / 'profile'}",
            "--dump-dom",
            driver.as_uri(),
        )
        return json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))

    def test_filters_choose_figures_and_rows(self):
        script = f"""
            const seen = [shown(".batch")];
            choose("steps", "3"); seen.push(shown(".batch"));
            choose("allocator", {json.dumps(ODD_NAME)}); seen.push(shown(".batch"));
            choose("precision", "fp32"); seen.push(shown(".batch, .no-rows"));
            choose("allocator", ""); seen.push(shown(".batch"));
            return [...seen, view.location.hash, page.images.length];"""
        self.assertEqual(
            self.browse("index.html", script),
            [
                ["21", "11"],
                ["22", "12"],
                ["22"],
                ["Nothing here matches these filters."],
                ["12"],
                "#steps=3&precision=fp32",
                0,
            ],
        )

    def test_a_link_restores_the_filters(self):
        page = "index.html#steps=3&precision=amp&allocator=unknown"
        self.assertEqual(
            self.browse(page, 'return shown("h2, .batch")'),
            ["Safe batch for 3 steps SIMULATED", "22"],
        )

    def test_the_index_reads_without_javascript(self):
        self.assertEqual(
            self.browse(
                "index.html",
                'return shown("form, h2, .batch")',
                attributes='sandbox="allow-same-origin"',
            ),
            ["Safe batch for 100 steps SIMULATED", "21", "11"],
        )

    def test_pages_fit_a_phone(self):
        script = "const root = page.documentElement; return root.scrollWidth - root.clientWidth"
        for page in ["index.html", "cards/simulated-t4.html"]:
            self.assertEqual(self.browse(page, script, width=360), 0, page)

    def test_the_shipped_cards_need_no_sideways_scrolling_and_can_be_chosen(self):
        shipped = Path(__file__).resolve().parents[2] / "results/simulated"
        output_of(PROGRAM, "publish", shipped, "--out", self.folder / "site/shipped")
        script = (
            'const box = page.querySelector(".scroll"); return box.scrollWidth - box.clientWidth'
        )
        for page in ["shipped/index.html", "shipped/cards/simulated-t4.html"]:
            for width in [400, 1400]:
                self.assertEqual(self.browse(page, script, width), 0, (page, width))
        page = "shipped/index.html#workload=vgg16&card=simulated-t4&card=simulated-rtx-3090"
        page += "&precision=fp32"
        self.assertEqual(self.browse(page, 'return shown("thead a")'), ["T4", "RTX 3090"])
        self.assertEqual(self.browse(page, 'return shown(".batch").length'), 2)

    def test_every_link_stays_within_the_site(self):
        for page in (self.folder / "site").rglob("*.html"):
            for link in re.findall(r'(?:href|src)="([^"]*)"', page.read_text()):
                if link == "data:,":
                    continue
                path, _, anchor = link.partition("#")
                target = (page.parent / path if path else page).read_text()
                self.assertTrue(not anchor or f'id="{anchor}"' in target, link)
