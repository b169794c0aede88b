"""Writes perf.data in any mode and byte order, from the format's description alone."""

import struct

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << n for n in range(11))
IDENTIFIER = 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
TIMES, FORMAT_ID, GROUP = 3, 4, 8
HARDWARE, SOFTWARE, TRACEPOINT = 0, 1, 2
FLAG_BITS = {"inherit": 1, "exclude_kernel": 5, "freq": 10, "inherit_stat": 11, "id_all": 18}
KERNEL_MODE, USER_MODE = 1, 2
SECOND = 10**9


def padded(text):
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % 8)


class Event:
    def __init__(self, name, ids, kind=HARDWARE, config=0, period=1000, fields=USUAL, reads=0,
                 flags=()):
        self.name, self.ids, self.kind, self.config = name, ids, kind, config
        self.period, self.fields, self.reads = period, fields, reads
        self.flags = ("id_all", *flags)


class Forge:
    """Its methods return records, and file() or pipe() wraps them."""

    def __init__(self, *events, order="<", attr_size=128, long_size=8):
        self.events, self.order = events, order
        self.attr_size, self.long_size = attr_size, long_size

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def attr(self, event):
        bits = [FLAG_BITS[flag] for flag in event.flags]
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        start = self.pack("IIQQQQQ", event.kind, self.attr_size, event.config, event.period,
                          event.fields, event.reads, flags)
        return start.ljust(self.attr_size, b"\0")

    def event_of(self, event_id):
        return next((event for event in self.events if event_id in event.ids), self.events[0])

    def kernel_record(self, kind, body, time=0, pid=0, tid=None, event_id=0, misc=USER_MODE):
        fields = self.event_of(event_id).fields
        trailer = ((TID, self.pack("ii", pid, tid or pid)), (TIME, self.pack("Q", time)),
                   (ID, self.pack("Q", event_id)), (CPU, bytes(8)),
                   (IDENTIFIER, self.pack("Q", event_id)))
        body += b"".join(data for bit, data in trailer if fields & bit)
        return self.record(kind, body, misc)

    def sample(self, event_id, time, period=0, pid=10, tid=None, cpu=0, ip=0x1000, reads=(),
               chain=(), raw=bytes(4), mode=USER_MODE):
        fields = self.event_of(event_id).fields
        parts = ((IDENTIFIER, self.pack("Q", event_id)), (IP, self.pack("Q", ip)),
                 (TID, self.pack("ii", pid, tid or pid)), (TIME, self.pack("Q", time)),
                 (ADDR, bytes(8)), (ID, self.pack("Q", event_id)), (CPU, self.pack("II", cpu, 0)),
                 (PERIOD, self.pack("Q", period)), (READ, self.words(reads)),
                 (CALLCHAIN, self.words([len(chain), *chain])),
                 (RAW, self.pack("I", len(raw)) + raw))
        return self.record(9, b"".join(data for bit, data in parts if fields & bit), mode)

    def comm(self, pid, name, time=0, tid=None):
        body = self.pack("ii", pid, tid or pid) + padded(name)
        return self.kernel_record(3, body, time, pid, tid)

    def mmap(self, pid, start, length, path, time=0):
        body = self.pack("iiQQQIIQQII", pid, pid, start, length, 0, 8, 1, 99, 0, 5, 2)
        return self.kernel_record(10, body + padded(path), time, pid)

    def fork(self, parent, pid, time, tid=None):
        body = self.pack("iiiiQ", pid, parent, tid or pid, parent, time)
        return self.kernel_record(7, body, time, parent)

    def exit(self, pid, time, tid=None):
        return self.kernel_record(4, self.pack("iiiiQ", pid, 1, tid or pid, 1, time), time, pid)

    def module(self, start, length, name):
        body = self.pack("iiQQQ", -1, 0, start, length, 0) + padded(name)
        return self.kernel_record(1, body, misc=KERNEL_MODE)

    def lost(self, event_id, count, time):
        return self.kernel_record(2, self.words([event_id, count]), time, event_id=event_id)

    def throttle(self, event_id, time):
        body = self.words([time, event_id, event_id])
        return self.kernel_record(5, body, time, event_id=event_id)

    def read(self, event_id, time, pid, tid, value, enabled, running):
        body = self.pack("ii", pid, tid) + self.words([value, enabled, running, event_id])
        return self.kernel_record(8, body, time, pid, tid, event_id)

    def round(self):
        return self.record(68)

    def stat(self, event_id, cpu, value, enabled, running, thread=0):
        return self.record(76, self.pack("QiIQQQ", event_id, cpu, thread, value, enabled, running))

    def stat_round(self, time, final=False):
        return self.record(77, self.words([final, time]))

    def compressed(self, records, piece=50, second_kind=False):
        """One zstd frame of stored blocks that never ends, cut up without regard to records."""
        data = b"".join(records)
        blocks = (data[at:at + 1000] for at in range(0, len(data), 1000))
        frame = b"\x28\xb5\x2f\xfd\x00\x50" + b"".join(
            (len(block) << 3).to_bytes(3, "little") + block for block in blocks)
        pieces = [frame[at:at + piece] for at in range(0, len(frame), piece)]
        if not second_kind:
            return [self.record(81, part) for part in pieces]
        return [self.record(83, self.words([len(part)]) + part + bytes(-len(part) % 8))
                for part in pieces]

    def features(self, extra):
        described = self.pack("II", len(self.events), self.attr_size) + b"".join(
            self.attr(event) + self.pack("I", len(event.ids)) + self.string(event.name or "")
            + self.words(event.ids) for event in self.events)
        return sorted({3: self.string("example"), 12: described, **(extra or {})}.items())

    def magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def pipe(self, records, features=None):
        return b"".join([
            self.magic(), self.pack("Q", 16),
            *(self.record(80, self.words([bit]) + body) for bit, body in self.features(features)),
            *(self.record(64, self.attr(event) + self.words(event.ids)) for event in self.events),
            *records])

    def file(self, records, features=None):
        """Also sets data_offset and data_end."""
        ids = attrs = b""
        for event in self.events:
            attrs += self.attr(event) + self.words([104 + len(ids), 8 * len(event.ids)])
            ids += self.words(event.ids)
        data = b"".join(records)
        self.data_offset = 104 + len(ids) + len(attrs)
        self.data_end = self.data_offset + len(data)

        features = self.features(features)
        table = bodies = b""
        for _, body in features:
            table += self.words([self.data_end + 16 * len(features) + len(bodies), len(body)])
            bodies += body
        bits = self.pack("Q" if self.long_size == 8 else "I", sum(1 << bit for bit, _ in features))
        header = self.magic() + self.words([104, self.attr_size + 16, 104 + len(ids), len(attrs),
                                            self.data_offset, len(data), 0, 0])
        return header + bits.ljust(32, b"\0") + ids + attrs + data + table + bodies
