"""Made-up vmprof, pprof and heaptrack files, and a pprof decoder that owes nothing to ours."""

import collections
import gzip
import struct


def varint(value):
    value &= (1 << 64) - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def message(*fields):
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def pprof(types, samples, ids=lambda n: n, **texts):
    """`samples` are ("root;leaf", values, labels); in a stack, "a+b" is b inlined into a."""
    strings, functions, locations = {"": 0}, {}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    def label(key, value):
        return message((1, text(key)), (3, value) if isinstance(value, int) else (2, text(value)))

    fields = [(1, message((1, text(name)), (2, text(unit)))) for name, unit in types]
    for stack, values, labels in samples:
        path = [locations.setdefault(n, ids(len(locations) + 1)) for n in stack.split(";") if n]
        fields.append((2, message(
            (1, b"".join(map(varint, reversed(path)))),
            *((2, value) for value in values),
            *((3, label(*pair)) for pair in labels.items()),
        )))
    for names, number in locations.items():
        lines = [functions.setdefault(n, ids(len(functions) + 1)) for n in names.split("+")]
        fields.append((4, message((1, number), *((4, message((1, f))) for f in reversed(lines)))))
    fields += [(5, message((1, number), (2, text(name)))) for name, number in functions.items()]
    numbers = {"drop": 7, "keep": 8, "default": 14}
    fields += [(numbers[name], text(value)) for name, value in texts.items()]
    return message(*fields, *((6, value.encode()) for value in strings))


def take_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value - (value >> 63 << 64), at


def fields_of(data):
    found, at = collections.defaultdict(list), 0
    while at < len(data):
        key, at = take_varint(data, at)
        value, at = take_varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        found[key >> 3].append(value)
    return found


def numbers_of(pieces):
    for piece in pieces:
        at = 0
        if isinstance(piece, int):
            yield piece
        while isinstance(piece, bytes) and at < len(piece):
            value, at = take_varint(piece, at)
            yield value


def first(fields, number):
    return (fields[number] or [0])[0]


class Pprof:
    """`samples` is {(frames from the root, labels): values}; a frame is (name, file, line)."""

    def __init__(self, gzipped):
        self.fields = top = fields_of(gzip.decompress(gzipped))
        self.strings = [text.decode() for text in top[6]]
        self.types = [self.texts(fields_of(each), 1, 2) for each in top[1]]
        self.period = [self.texts(fields_of(each), 1, 2) for each in top[11]], first(top, 12)
        self.default = self.strings[first(top, 14)]
        self.comments = [self.strings[index] for index in numbers_of(top[13])]
        self.time_ns, self.duration_ns = first(top, 9), first(top, 10)
        functions = {first(f, 1): self.texts(f, 2, 4) for f in map(fields_of, top[5])}
        locations = {
            first(at, 1): [(*functions[first(n, 1)], first(n, 2)) for n in map(fields_of, at[4])]
            for at in map(fields_of, top[4])
        }
        self.samples = {}
        for sample in map(fields_of, top[2]):
            frames = [frame for number in numbers_of(sample[1]) for frame in locations[number]]
            labels = [(*self.texts(n, 1, 2, 4), first(n, 3)) for n in map(fields_of, sample[3])]
            key = tuple(reversed(frames)), tuple(label for label in labels if any(label[1:]))
            before = self.samples.get(key, [0] * len(self.types))
            self.samples[key] = [a + b for a, b in zip(before, numbers_of(sample[2]), strict=True)]

    def texts(self, fields, *numbers):
        return tuple(self.strings[first(fields, number)] for number in numbers)

    def total(self, name):
        column = [each for each, _ in self.types].index(name)
        return sum(values[column] for values in self.samples.values())


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def vmprof(*records, version=6, mode=0, interpreter=b"cpython"):
    header = b"\5" + struct.pack(">H", version) + bytes([mode] * (version >= 4))
    return words(0, 3, 0, 1000, 0) + header + bytes([len(interpreter)]) + interpreter + b"".join(
        records
    )


def vmprof_sample(*leaf_first, thread=1, rss_kib=()):
    return b"\1" + words(1, len(leaf_first), *leaf_first, thread, *rss_kib)


def vmprof_name(number, text, marker=2):
    return bytes([marker]) + words(number, len(text)) + text


def vmprof_time(marker, seconds):
    return bytes([marker]) + words(seconds, 0, 0)


def heaptrack(*lines, version=3, finished=True):
    """Nodes 1 to 3 are main, main>a and main>b. Pair 0 is 16 bytes at a, and 1 is 32 at b."""
    names = ["/srv/app", "main", "a", "b"]
    head = [f"v 10400 {version}", "X app", "I 1000 100"]
    head += [f"s {len(name):x} {name}" if version >= 3 else f"s {name}" for name in names]
    head += ["i 10 1 2", "i 20 1 3", "i 30 1 4", "t 1 0", "t 2 1", "t 3 1", "a 10 2", "a 20 3"]
    return "".join(f"{line}\n" for line in [*head, *lines, *["# strings: 4"] * finished])
