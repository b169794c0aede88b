"""Runs each fuzz target on its seeds, on what it once found, and on seeded damage to the seeds."""

import pathlib
import random

import harness
import seeds

MUTANTS = 150
AWKWARD = [b"\0", b"\n", b"\xff" * 8, b"\0" * 8, b"-1", b"1e999", b"nan", b"9" * 25, b"\033[31m"]


def damage(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        piece = chance.choice([*AWKWARD, bytes([chance.randrange(256)]), content[at // 2:][:16]])
        content[at:at + chance.choice([0, len(piece), len(piece), 8])] = piece
    return content[:chance.randrange(len(content) + 1)] if chance.random() < 0.1 else content


class Replay(harness.TestCase):
    def survives(self, target):
        chance = random.Random(target)
        originals = seeds.seeds(target)
        mutants = [damage(chance.choice(originals), chance) for _ in range(MUTANTS)]
        paths = seeds.write(originals + seeds.findings(target) + mutants, self.scratch())
        done = harness.run(*paths, program=harness.BUILD / "tests/fuzz/replay", status=None,
                           env={"PMTOP_FUZZ": target}, errors="replace")
        tried = done.stdout.splitlines()
        last = pathlib.Path(tried[-1]).read_bytes()[:300] if tried else None
        self.assertEqual(done.returncode, 0, f"on input {len(tried)}, {last}:\n{done.stderr}")
        self.assertEqual(len(tried), len(paths))


for name in seeds.TARGETS:
    setattr(Replay, f"test_{name}", lambda self, target=name: self.survives(target))
