"""--flame and --pprof."""

import collections
import gzip
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import harness
from stack_rows import ONE_SECOND, app, call, recording

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["</title><script>alert(1)</script>", "a&b]]>\"'\\", "std::vector<int>::at(long)", "größ"]
needs_json = harness.needs_library("JANSSON", "jansson")


def varints(data):
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0


def message(data):
    """A protocol buffer's values by field number."""
    fields, data = collections.defaultdict(list), iter(data)
    for key in varints(data):
        value = next(varints(data))
        fields[key >> 3].append(bytes(next(data) for _ in range(value)) if key & 7 == 2 else value)
    return fields


def read_pprof(path):
    """The sample types, and the values by stack: locations from the leaf, each a tuple of names."""
    profile = message(gzip.decompress(path.read_bytes()))
    text = [string.decode() for string in profile[6]]
    assert text[0] == ""
    names = {each[1][0]: text[each[2][0]] for each in map(message, profile[5])}
    places = {each[1][0]: tuple(names[message(line)[1][0]] for line in each[4])
              for each in map(message, profile[4])}
    return ([(text[each[1][0]], text[each[2][0]]) for each in map(message, profile[1])],
            {tuple(places[place] for place in varints(each[1][0])): list(varints(each[2][0]))
             for each in map(message, profile[2])})


class Profiles(harness.TestCase):
    def setUp(self):
        self.path = self.scratch() / "profile"

    def simulate(self, option, *args):
        app().run(option, self.path, "--call-graph=fp", *ONE_SECOND, *args)

    def convert(self, option, *stacks):
        harness.run("-i", "-", option, self.path, input=recording(*stacks))


class Flame(Profiles):
    def boxes(self):
        """Each one's tooltip, left edge, width and colour."""
        return [(box.find(f"{SVG}title").text, float(box.get("x")[:-1]),
                 float(box.get("width")[:-1]), box.find(f"{SVG}rect").get("fill"))
                for box in ElementTree.parse(self.path).find(f"{SVG}g")]

    def test_places_and_colours(self):
        self.simulate("--flame")
        boxes = self.boxes()
        self.assertEqual([(tip.split()[0].rstrip(":"), x, width) for tip, x, width, _ in boxes], [
            ("all", 0, 100), ("app", 0, 100), ("main", 0, 100), ("often", 0, 60), ("leaf", 0, 60),
            ("read", 60, 10), ("vfs_read", 60, 10), ("seldom", 70, 30), ("leaf", 70, 20)])
        self.assertEqual(boxes[4][0], "leaf (app): 60.00%, 600 samples, IPC 2.00")
        self.assertEqual((boxes[4][3], boxes[8][3]), ("#7db4e6", "#ee6a5b"))
        self.assertEqual(re.findall(r"href|src=|url\(", self.path.read_text()), [])

    def test_one_event_gives_no_ipc(self):
        self.simulate("--flame", "-e", "cycles")
        self.assertEqual(len(self.boxes()), 9)
        self.assertNotIn("IPC", self.path.read_text())

    @needs_json
    def test_names_stay_text_and_small_calls_can_be_searched(self):
        self.convert("--flame", *((9999, call(name)) for name in [*AWKWARD, "\x1b\uffff"]),
                     (1, call("tiny")))
        self.assertEqual({tip.split(" (app)")[0] for tip, *_ in self.boxes()[2:]},
                         {*AWKWARD, "\ufffd\ufffd"})
        image = ElementTree.parse(self.path)
        self.assertEqual(len(list(image.iter(f"{SVG}script"))), 1)
        names = {name for name, *_ in json.loads(image.find(f"{SVG}metadata").text)["names"]}
        self.assertLess({*AWKWARD, "tiny"}, names)

    def test_a_file_without_samples_harms_no_graph(self):
        self.path.write_text("old")
        done = harness.run("-i", "-", "--flame", self.path, status=1,
                           input="100,,faults,1000000000,100.00,,\n")
        self.assertIn("no stacks", done.stderr)
        self.assertEqual(self.path.read_text(), "old")


class Pprof(Profiles):
    def test_a_sample_type_for_each_event(self):
        self.simulate("--pprof")
        types, samples = read_pprof(self.path)
        self.assertEqual(types, [("cycles", "count"), ("instructions", "count")])
        self.assertEqual(len(samples), 4)
        cycles, instructions = samples[("leaf",), ("often",), ("main",)]
        self.assertEqual(cycles, 1_800_000_000)
        self.assertWithin(instructions, 2 * cycles, 0.5)

    @needs_json
    def test_inlined_frames_and_names(self):
        self.convert("--pprof", (7, call("main"), call("f"), call("g", inlined=True),
                                 call("h", inlined=True)), *((1, call(name)) for name in AWKWARD))
        self.assertEqual(read_pprof(self.path)[1], {(("h", "g", "f"), ("main",)): [70],
                                                    **{((name,),): [10] for name in AWKWARD}})

    @needs_json
    @harness.needs_program("go")
    def test_go_reads_it(self):
        self.convert("--pprof", (3, call("main", "0x10"), call("add", inlined=True)),
                     (1, call("main", "0x10"), call(AWKWARD[2], "0x20")))
        # Without a home, go keeps no settings or statistics.
        env = {"PATH": os.environ["PATH"], "GOCACHE": str(self.path.parent / "cache")}
        text = subprocess.run(["go", "tool", "pprof", "-top", self.path], check=True, text=True,
                              env=env, stdout=subprocess.PIPE).stdout
        self.assertRegex(text, r"30 +75.00%.* add \(inline\)\n")
        self.assertRegex(text, rf"10 +25.00%.* {re.escape(AWKWARD[2])}\n")
        self.assertRegex(text, r"40 +100% +main\n")
