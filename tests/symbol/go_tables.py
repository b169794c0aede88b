"""Libraries with a made-up .gopclntab, for the layouts that the installed Go does not write."""

import struct
import subprocess

MAGICS = {"1.2": 0xfffffffb, "1.16": 0xfffffffa, "1.18": 0xfffffff0, "1.20": 0xfffffff1}
TEXT = 0x800
SIZE = 32
FUNCTIONS = ("main.one", "main.(*T).two", "runtime.goexit")


def table(layout, text=TEXT):
    """Each function has SIZE bytes in a.go: half at line 10, and half at line 12."""
    wide = layout in ("1.2", "1.16")
    entry = "Q" if wide else "I"
    count = len(FUNCTIONS)
    words = {"1.2": 1, "1.16": 7}.get(layout, 8)
    index = 8 + 8 * words
    records = index + (2 * count + 1) * struct.calcsize(entry) + 4
    record_size = struct.calcsize(entry) + 40
    rest = records + count * record_size
    # The parts that later layouts keep apart all begin at one place here.
    base, record_base = (0, 0) if layout == "1.2" else (rest, index)
    parts = {"units": struct.pack("<2I", 0, rest - base + 8), "path": b"/src/a.go\0",
             "sp": bytes([2, 4, 48, SIZE - 4, 0]), "file": bytes([4, SIZE, 0]),
             "line": bytes([22, SIZE // 2, 4, SIZE // 2, 0]),
             **{name: name.encode() + b"\0" for name in FUNCTIONS}}
    at, offsets = rest - base, {}
    for name, content in parts.items():
        offsets[name] = at
        at += len(content)
    starts = [text * wide + SIZE * number for number in range(count + 1)]
    header = [count, 1, *[text] * (not wide), *[rest] * 4, index][:words]
    out = struct.pack(f"<I4B{words}Q", MAGICS[layout], 0, 0, 1, 8, *header)
    for number in range(count):
        out += struct.pack(f"<2{entry}", starts[number],
                           records + number * record_size - record_base)
    out += struct.pack(f"<{entry}I", starts[-1], rest)
    for start, name in zip(starts, FUNCTIONS):
        out += struct.pack(f"<{entry}6I16x", start, offsets[name], 0, 0, offsets["sp"],
                           offsets["file"], offsets["line"])
    return out + b"".join(parts.values())


def library(path, content, section=".gopclntab"):
    """Its code is at TEXT, both as an address and in the file."""
    source = f"""
        .text
        .fill {SIZE * (len(FUNCTIONS) + 1)}
        .section .go.buildinfo, "a"
        .byte 0
        .section {section}, "aw"
        .byte {",".join(map(str, content))}
        """
    subprocess.run(["cc", "-shared", "-nostdlib", "-s", "-x", "assembler", "-o", path, "-",
                    f"-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096,-Ttext={TEXT:#x}"],
                   input=source, text=True, check=True)
    return path
