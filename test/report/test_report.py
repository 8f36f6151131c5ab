"""Drives reports in headless Chromium. Usage: test_report.py BENCHCTL [unittest's arguments]"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

from runs import GPU, breakdown, document, limited, many, race, timed, untimed, varied

BENCHCTL = Path(sys.argv.pop(1)).resolve()
DRIVER = Path(__file__).with_name("driver.js").read_text()


def find_browser():
    """Ubuntu's Chromium is a snap, which cannot read /tmp, or a stub that asks for that snap."""
    for path in filter(None, map(shutil.which, ["chromium", "google-chrome"])):
        if not path.startswith("/snap/"):
            return path
    return None


class Report(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = self.folder / "report.html"

    def benchctl(self, *arguments):
        return subprocess.run(
            [BENCHCTL, *arguments], cwd=self.folder, capture_output=True, text=True
        )

    def write(self, **documents):
        for name, content in documents.items():
            (self.folder / f"{name}.json").write_text(json.dumps(content))
        done = self.benchctl("report", *(f"{name}.json" for name in documents), "-o", self.page)
        self.assertEqual(done.returncode, 0, done.stderr)

    def browse(self, steps, before=""):
        """Runs JavaScript that fills the object `seen`, and returns that."""
        script = f"<script>{{{DRIVER}\nperform(async seen => {{{steps}}});}}</script>"
        last_script = "<script>\n'use strict';"
        driven = self.folder / "driven.html"
        html = self.page.read_text("utf-8")
        html = html.replace(last_script, f"{script}<script>{before}</script>{last_script}")
        driven.write_text(html, "utf-8")
        flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
        flags += ["--window-size=1400,900", "--virtual-time-budget=30000"]
        flags += [f"--user-data-dir={self.folder / 'profile'}"]
        command = [find_browser(), *flags, driven.as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=240).stdout
        answer = re.search(r"<html[^>]*>(%7B.*)</html>", dom)
        assert answer, f"the steps did not finish: {dom[:500]}"
        outcome = json.loads(unquote(answer[1]))
        self.assertEqual(outcome["problems"], [])
        return outcome["seen"]

    def needs_plots(self):
        if "Chart.js Contributors" not in self.page.read_text("utf-8"):
            self.skipTest("benchctl was built without Chart.js")

    def test_one_run_shows_every_view(self):
        self.write(run=document(varied(), complete=False))
        seen = self.browse("""
            seen.sections = texts('h2');
            seen.notices = texts('.notice .badge');
            for (const id of ['backends', 'variants', 'breakdown']) seen[id] = rowTexts('#' + id);
            await openEverything();
            seen.details = texts('.detail').join();
            seen.bins = all('.distribution')[0].querySelectorAll('i[title]').length;
            seen.text = texts('main')[0];
            const colour = () => getComputedStyle(document.body).backgroundColor;
            seen.colours = [colour()];
            await click('button.theme', '');
            seen.colours.push(colour());""")
        sections = "Backends Sweeps Variants Roofline Breakdown Results Runs"
        self.assertEqual(seen["sections"], sections.split())
        self.assertEqual(seen["notices"][:4], ["failed", "host-sync", "unsupported", "incomplete"])
        copy = ["copy n=1Mi", "2.749 µs", "2.349 µs", "2.709 µs", "1.949 µs"]
        self.assertEqual(seen["backends"][0], copy)
        self.assertIn(["tiled", "", "2.000×", "1.956× to 2.044×", "45.00 µs"], seen["variants"])
        self.assertEqual(seen["breakdown"][0][2:], ["1", "75.00 µs", "75.0%"])
        self.assertEqual(seen["breakdown"][-1], ["radix/passes", "", "3", "100.0 µs", "100.0%"])
        for text in ("l2_hit_rate61.5 %", "error12.5 ulp", "Bandwidth763 GB/s"):
            self.assertIn(text, seen["details"])
        self.assertGreaterEqual(seen["bins"], 9)
        self.assertNotRegex(seen["text"], r"NaN|undefined|null|\[object")
        self.assertNotEqual(*seen["colours"])

    def test_winners_are_ranked_and_a_slower_winning_time_is_noticed(self):
        self.write(
            old=document(race({"<i>a": 1e5, "b": 1.2e5, "c": 1.3e5})),
            new=document(race({"<i>a": 2.4e5, "b": 1.2e5, "c": 1.206e5}), day=2),
        )
        seen = self.browse("""
            for (const id of ['winners', 'slower', 'results']) seen[id] = rowTexts('#' + id);
            await openEverything();
            seen.text = texts('main')[0];
            await search('beaten');
            seen.filtered = rowTexts('#winners');""")
        beaten = ["<i>a", "", "beaten", "~240.0 µs", "+100.0%"]
        leaders = [["b", "", "best", "120.0 µs", ""], ["c", "", "tied", "120.6 µs", "+0.5%"]]
        self.assertEqual(seen["winners"], [*leaders, beaten])
        self.assertEqual(seen["filtered"], [beaten])
        self.assertEqual([row[0] for row in seen["slower"]], ["gemm variant=(best)"])
        self.assertEqual(len(seen["results"]), 3)
        self.assertNotRegex(seen["text"], r"NaN|undefined|null|\[object|lost")

    def test_the_busy_time_stands_beside_the_whole_time(self):
        waits = timed("waits", 4e4, gated=False, busy_ns={"estimate": 2.5e4})
        self.write(run=document([waits, timed("gated", 1e4)]))
        seen = self.browse("seen.heads = texts('#results th'); seen.rows = rowTexts('#results');")
        column = seen["heads"].index("GPU busy")
        self.assertEqual([row[column] for row in seen["rows"]], ["25.00 µs", ""])

    def test_plots_hold_the_figures(self):
        self.write(run=document(varied()))
        self.needs_plots()
        seen = self.browse("seen.sweeps = plotsIn('#sweeps'); seen.roof = plotsIn('#roofline');")
        time, bandwidth = seen["sweeps"][:2]
        self.assertEqual(time["scales"], ["logarithmic", "logarithmic"])
        self.assertEqual(time["ticks"], ["1Mi", "4Mi", "16Mi", "64Mi", "256Mi"])
        self.assertEqual([s["label"] for s in time["series"]], ["cold", "hot", "cupti", "graph"])
        self.assertEqual(time["hover"], ["n: 1Mi", "cold · 2.749 µs (2.738 µs to 2.760 µs)"])
        point = bandwidth["series"][0]["points"][0]
        self.assertAlmostEqual(point["y"] / 1e9, 762.9, 1)
        self.assertAlmostEqual(point["ci_low"] / 1e9, 759.8, 1)
        cold, roof = seen["roof"][0]["series"]
        self.assertEqual([p["x"] for p in cold["points"]], [1, 10, 100, 1000])
        self.assertEqual([(p["x"], p["y"]) for p in roof["points"]][1], (20, 60e12))

    def test_results_are_ranked_by_what_they_could_save_under_their_own_roofs(self):
        self.write(run=document(limited()))
        seen = self.browse("""
            for (const id of ['headroom', 'results']) seen[id] = rowTexts('#' + id);
            seen.findings = texts('#findings .clipped, #findings p');
            seen.roof = plotsIn('#roofline');
            await openEverything();
            seen.text = texts('main')[0];""")
        saved = [row[-1] for row in seen["headroom"]]
        self.assertEqual(saved, ["3.000 ms", "640.0 µs", "2.000 µs"])
        self.assertEqual(seen["headroom"][2][2:5], ["BF16 compute", "", "50.0%"])
        self.assertEqual(seen["findings"], ["Gather<cub::Policy>(int)", "<b>.", "Mend."])
        self.assertEqual(seen["results"][0][-2:], ["500 TFLOP/s", "50.0%BF16 compute"])
        self.assertNotRegex(seen["text"], r"NaN|undefined|null|false|\[object")
        self.needs_plots()
        tags = [p["tag"] for s in seen["roof"][0]["series"] for p in s["points"] if p.get("tag")]
        cases = ["kind=bf16  n=1000", "kind=fp32  n=4000"]
        self.assertEqual(tags, [*cases, "BF16: 1.00 PFLOP/s", "FP32: 50.0 TFLOP/s"])

    def test_without_the_chart_library_plots_are_tables(self):
        self.write(run=document(varied()))
        steps = "seen.notices = texts('.notice .badge'); seen.rows = rowTexts('#sweeps');"
        seen = self.browse(steps, before="delete window.Chart;")
        self.assertIn("no plots", seen["notices"])
        self.assertEqual(seen["rows"][0], ["cold", "1Mi", "2.749 µs", "2.738 µs to 2.760 µs"])

    def test_a_few_runs_are_ordered_by_date_and_compared_in_turn(self):
        steady, gone = timed("steady", 50e3), timed("gone", 50e3)
        self.write(
            c=document([steady, timed("slow", 130e3), untimed("lost", "failed", "no")], day=3),
            a=document([steady, timed("slow", 200e3), timed("lost", 9e3), gone], day=1),
            b=document([timed("slow", 100e3)], day=2),
        )
        seen = self.browse("""
            seen.notices = texts('.notice .badge');
            seen.cards = texts('#history h3');
            seen.steps = texts('#history .steps > span');
            seen.plots = plotsIn('#history');
            await choose('Regressed');
            seen.regressed = texts('#results .name b');""")
        self.assertLessEqual({"regressed", "older"}, set(seen["notices"]))
        self.assertEqual(seen["cards"], ["slow", "lost", "steady"])
        self.assertEqual(seen["steps"], ["+30.0% slower in c", "−50.0% faster in b", "lost in c"])
        self.assertEqual(seen["regressed"], ["slow", "lost"])
        self.needs_plots()
        self.assertEqual(seen["plots"][0]["series"][0]["marks"], ["circle", "triangle", "triangle"])

    def test_a_long_history_opens_with_what_is_slower_now(self):
        shapes = {
            "flat": lambda day: 1,
            "odd": lambda day: 2 if day == 30 else 1,
            "undone": lambda day: 1.5 if 10 <= day < 20 else 1,
            "drifting": lambda day: 1.005 ** max(day - 10, 0),
            "stepped": lambda day: 1.3 if day >= 8 else 1,
            "improved": lambda day: 0.5 if day >= 15 else 1,
        }
        nights = {
            f"day{day}": document(
                [timed(name, 20e3 * shape(day)) for name, shape in shapes.items()],
                day,
                tags={"commit": f"c{day}"},
                versions={"driver": "590" if day >= 8 else "580"},
            )
            for day in range(30, 0, -1)
        }
        self.write(**nights)
        seen = self.browse("""
            seen.first = texts('.notice')[0];
            seen.slower = rowTexts('#slower');
            seen.tiles = texts('.tile');
            seen.cards = texts('#history h3');
            seen.plots = plotsIn('#history');
            await openEverything();
            seen.text = texts('main')[0];""")
        self.assertIn("2 results are slower now than they were", seen["first"])
        stepped, drifting = seen["slower"]
        since = "day8 (commit=c8) new driver (580 to 590)"
        self.assertEqual(stepped, ["stepped", "cold", since, "20.00 µs", "26.00 µs", "+30.0%"])
        self.assertRegex(" ".join(drifting), r"drifting cold day11 .*by drift .* \+10\.\d%")
        self.assertLessEqual({"2Regressed", "1Faster"}, set(seen["tiles"]))
        self.assertEqual(seen["cards"][:4], ["stepped", "drifting", "undone", "improved"])
        self.assertNotRegex(seen["text"], r"NaN|undefined|null|false|\[object")
        self.needs_plots()
        points, fit = seen["plots"][0]["series"]
        self.assertEqual(points["marks"].index("triangle"), 7)
        ends = [(0, 20e3), (6, 20e3), (7, 26e3), (29, 26e3)]
        self.assertEqual([(p["x"], p["y"]) for p in fit["points"]], ends)

    def test_differing_subsets_are_not_compared_pair_by_pair(self):
        """Comparing each run with every run that it shares a result with takes quadratic time."""
        nights = {
            f"day{day}": document(
                [timed(f"k{k}", 20e3) for k in range(1, 5) if day % k == 0], day, host=f"h{day}"
            )
            for day in range(1, 31)
        }
        self.write(**nights)
        embedded = re.search(
            r'application/json">(.*?)</script>', self.page.read_text("utf-8"), re.S
        )
        assert embedded
        runs = json.loads(embedded[1])
        histories = [history for run in runs for history in run["histories"]]
        self.assertEqual(sorted(len(h["points"]) for h in histories), [7, 10, 15, 30])
        self.assertEqual([run["differences"] for run in runs], [[]] * 30)

    def test_cards_of_one_model_keep_their_own_histories(self):
        devices = [GPU, {**GPU, "id": 1}]
        self.write(
            a=document([timed("k", 10e3), timed("k", 50e3, device=1)], 1, devices),
            b=document([timed("k", 75e3, device=1)], 2, devices),
        )
        seen = self.browse("seen.rows = texts('tr.result');")
        self.assertEqual(len(seen["rows"]), 2)
        self.assertRegex(seen["rows"][0], r"#1.*75.00 µs.*\+50.0% slower")
        self.assertRegex(seen["rows"][1], r"#0.*10.00 µs")

    def test_a_change_of_harness_is_announced_and_not_judged(self):
        self.write(new=document([timed("k", 50e3)]))
        self.benchctl("export", "new.json", "--format", "nvbench", "-o", "old.json")
        old = json.loads((self.folder / "old.json").read_text())
        self.write(old=old, new=document([timed("k", 100e3)], day=2))
        seen = self.browse("seen.notices = texts('.notice'); seen.rows = texts('tr.result');")
        self.assertRegex(seen["notices"][0], "old: measured by nvbench, whose method differs")
        self.assertIn("+100.0% other method", seen["rows"][0])

    def test_users_text_stays_text(self):
        text = "</script><!--<u id=x>\"é|,' &amp; @script@ \\"
        result = timed(
            text,
            5e3,
            text,
            {text: text, "__proto__": 1},
            message=text,
            warnings=[{"code": text, "message": text}],
            metrics=[{"name": text, "value": 1, "unit": text}],
            breakdown=breakdown({text: 1e3}, text),
        )
        run = document([result], devices=[{**GPU, "name": text}], host=text, tags={text: text})
        self.write(a=run, b={**run, "results": [{**result, "time_ns": {"estimate": 9e3}}]})
        seen = self.browse("""
            await openEverything();
            seen.texts = texts('h1, #results .name b, #results .key, .clipped');
            seen.markup = all('u').length;""")
        self.assertEqual(set(seen["texts"]), {text})
        self.assertEqual(seen["markup"], 0)

    def test_sparse_files_read_cleanly(self):
        bare = {"benchmark": "b", "backend": "cpu", "status": "ok", "time_ns": {"estimate": 0.25}}
        one = {**bare, "axes": {"kind": "x", "n": 0}, "samples_ns": [0.25]}
        other = {**bare, "axes": {"kind": 2, "n": -1.5}, "samples_ns": [3, 3, None]}
        for results, expected in (([], "No results match"), ([bare, one, other], "0.2500 ns")):
            self.write(run={**document(results, devices=[]), "run": {"complete": True}})
            seen = self.browse("await openEverything(); seen.text = texts('main')[0];")
            self.assertIn(expected, seen["text"])
            self.assertNotRegex(seen["text"], r"NaN|undefined|null|Infinity")

    def test_ten_thousand_results_sort_and_filter(self):
        self.write(run=document(many()))
        seen = self.browse("""
            seen.elements = all('*').length;
            await click('#results th button', 'Time');
            await click('#results th button', 'Time');
            seen.slowest = rowTexts('#results')[0];
            await click('#results .more', '');
            seen.rows = all('tr.result').length;
            await search('KERNEL_7/ n=512 -block=32');
            seen.counts = [texts('output')[0]];
            await choose('graph');
            seen.counts.push(texts('output')[0]);""")
        self.assertLess(seen["elements"], 5000)
        self.assertEqual(seen["slowest"][2], "4.461 µs")
        self.assertEqual(seen["rows"], 100)
        self.assertEqual(seen["counts"], ["16 of 10,000", "4 of 10,000"])

    def test_a_bad_file_is_named_and_spares_the_old_report(self):
        self.write(run=document([]))
        before = self.page.read_bytes()
        (self.folder / "cut.json").write_text('{"format": "libb')
        done = self.benchctl("report", "run.json", "cut.json", "-o", self.page)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cut.json", done.stderr)
        self.assertEqual(self.page.read_bytes(), before)


if __name__ == "__main__":
    if not find_browser():
        print("skipped: Chromium is not installed")
        sys.exit(77)
    unittest.main()
