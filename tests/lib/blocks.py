"""The blocks of a recorder's segments, as docs/formats.md describes them."""

import collections
import struct
import subprocess
import zlib

HEADER = struct.Struct("<8s2H3I2Q")
HEADER_SIZE = HEADER.size + 4

Block = collections.namedtuple("Block", "start end collector from_ns to_ns")


def parse(content):
    found = []
    while (start := found[-1].end if found else 0) < len(content):
        _, _, collector, packed_size, _, _, from_ns, to_ns = HEADER.unpack_from(content, start)
        found.append(Block(start, start + HEADER_SIZE + packed_size, collector, from_ns, to_ns))
    return found


def content(segment, block):
    return subprocess.run(["zstd", "-d"], input=segment[block.start + HEADER_SIZE:block.end],
                          stdout=subprocess.PIPE, check=True).stdout


def pack(packed, version=1, size=1, collector=0, span=(1, 2)):
    header = HEADER.pack(b"PMTOPBLK", version, collector, len(packed), size, zlib.crc32(packed),
                         *span)
    return header + struct.pack("<I", zlib.crc32(header)) + packed
