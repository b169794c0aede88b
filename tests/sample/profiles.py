"""Reading and checking the sampled rows of a Recording."""

import platform
import unittest

import harness

can_unwind = unittest.skipUnless(
    harness.built_with("DW") and platform.machine() in ("x86_64", "aarch64"),
    "unwinding needs libdw, and x86-64 or arm64")


def build(path, *arguments, compiler=("gcc",)):
    """Compiles a program as distributions do, without frame pointers."""
    harness.run(*compiler[1:], "-O2", "-g", "-fomit-frame-pointer", *arguments, "-o", path,
                program=compiler[0])
    return path


def value(row, event=None):
    """A row's value of the event, by default the first."""
    events = row["events"]
    return events[event] if event else next(iter(events.values()))


def shares(recording, scope="symbol", key="symbol"):
    """Each name's percentage of the whole run."""
    result = {}
    for row in recording.totals(scope):
        result[row.get(key)] = result.get(row.get(key), 0) + (row["share_pct"] or 0)
    return result


def sampled_events(recording):
    """The mode of each event that gave samples."""
    events = recording.total()["events"]
    return {event["name"]: event["mode"] for event in recording.header["events"]
            if events[event["name"]]["state"] == "sampled"}


def folded(text):
    """Each stack, as a tuple, with its weight."""
    lines = (line.rsplit(" ", 1) for line in text.splitlines())
    return {tuple(stack.split(";")): float(weight) for stack, weight in lines}


def assert_split_by_caller(test, stacks, points):
    """The stacks are those of calls.c, whose leaf() works three parts for often()."""
    for caller, expected in ("often", 75), ("seldom", 25):
        weight = sum(stacks[stack] for stack in stacks if stack[-3:] == ("main", caller, "leaf"))
        test.assertAlmostEqual(100 * weight / sum(stacks.values()), expected, delta=points)
