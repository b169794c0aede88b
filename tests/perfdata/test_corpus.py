"""Every NAME.data under $PMTOP_CORPUS gives the figures in NAME.data.expected.json."""

import json
import pathlib
import unittest

import harness
from harness import CORPUS

SUFFIX = ".expected.json"


@unittest.skipUnless(CORPUS, "PMTOP_CORPUS does not name a folder of recordings")
class Corpus(harness.TestCase):
    def recordings(self):
        found = sorted(pathlib.Path(CORPUS).rglob("*.data" + SUFFIX))
        self.assertTrue(found, f"{CORPUS} holds no recordings")
        for path in found:
            expected = json.loads(path.read_text())
            compressed = any("COMPRESSED" in kind for kind in expected["records"])
            if harness.built_with("ZSTD") or not compressed:
                yield str(path)[:-len(SUFFIX)], expected

    def read(self, path, expected, *args):
        """The figures are for each core type, whose events are apart only if they are named."""
        names = [event["name"] for event in expected["events"]]
        if any(str(name).startswith("cpu_atom/") for name in names):
            joined = harness.record("-i", path).total()["events"].values()
            self.assertEqual(sum(event["count"] for event in joined),
                             sum(event["period_sum"] for event in expected["events"]))
            args += "-e", ",".join(names)
        return harness.record("-i", path, *args)

    def check(self, out, expected):
        total = out.total()
        self.assertEqual(total["records"], expected["records"])
        self.assertEqual(len(total["events"]), len(expected["events"]))
        for (name, event), wanted in zip(total["events"].items(), expected["events"]):
            if wanted.get("name_in_file", True):
                self.assertEqual(name.split("#")[0], wanted["name"])
            self.assertEqual(event["count"], wanted.get("period_sum", wanted.get("read_delta_sum")))
            if "samples" in wanted:
                self.assertEqual(event["samples"], wanted["samples"])
        span_ns = expected["last_sample_ns"] - expected["first_sample_ns"]
        self.assertAlmostEqual(total["time_sampled"], span_ns / 1e9, places=6)
        self.assertFalse({"truncated", "damaged", "unknown_samples"} & set(out.notes), out.notes)

    def test_totals(self):
        for path, expected in self.recordings():
            with self.subTest(path):
                self.check(self.read(path, expected), expected)

    def test_intervals_and_rows_add_up_to_the_totals(self):
        for path, expected in self.recordings():
            with self.subTest(path):
                out = self.read(path, expected, "-d", 0.5, "-P", "--per-dso")
                self.check(out, expected)
                for rows in (out.rows(), out.totals("process"), out.totals("dso")):
                    for name, event in out.total()["events"].items():
                        self.assertEqual(sum(harness.count(row, name) for row in rows),
                                         event["count"])
