# SPDX-License-Identifier: MIT
"""Builds traces with the protobuf library, for tests that need to know every time in them."""

import itertools
import json
import re

import numpy
from support.traces import BEGIN, COUNTER, END, INSTANT, MONOTONIC, STAGES, trace_type

US, MS = 1000, 1000_000
START = 5000 * MS
HARMFUL_NAMES = ['say "hi", twice', "two\nlines\r", "\x1b]0;title\x07\x1b[2J", "\x9b31m",
                 "</script><img src=x onerror=alert(1)>", "=1+1", " @SUM(A1)", "-2", "%s%n",
                 "\udcff\udcc3", "\udced\udca0\udc80", "\udcf4\udc90\udc80\udc80", "naïve 影"]


def raw(name):
    return name.encode(errors="surrogateescape")


class Process:
    """Times count from START."""

    def __init__(self, trace, name, pid, device, driver):
        self.trace, self.name, self.pid = trace, name, pid
        self.sequence, self.interned, self.tracks = next(trace.numbers), {}, {}

        self.packet(flags=1, first=True, defaults={"clock": MONOTONIC})
        self.own_track = self.track(None, process={"pid": pid, "name": raw(name)})
        self.packet(gpu_info={"gpus": [{"name": raw(device)}]})
        self.packet(flags=2, interned={"contexts": [{"id": 1, "pid": pid, "api": 2}]})
        self.instant("gputap.clock", gpu=0, device=device, api="Vulkan", driver=driver,
                     method="by the book", error_ns=7)

    def packet(self, **fields):
        return self.trace.message.packet.add(sequence=self.sequence, **fields)

    def intern(self, table, text):
        if (table, text) not in self.interned:
            number = self.interned[table, text] = len(self.interned) + 1
            self.packet(flags=2, interned={table: [{"id": number, "name": raw(text)}]})
        return self.interned[table, text]

    def track(self, key, **fields):
        if key not in self.tracks:
            self.tracks[key] = next(self.trace.numbers)
            self.packet(track={"uuid": self.tracks[key], **fields})
        return self.tracks[key]

    def event(self, track, kind, time, name, fields, **more):
        annotations = [{"name": key, "text": raw(value)} if isinstance(value, str) else
                       {"name": key, "number": value} for key, value in fields.items()]
        self.packet(timestamp=START + time, flags=2, event={
            "type": kind, "track": track, "annotations": annotations, **more,
            "name": name and self.intern("names", name)})

    def counter(self, name, time, value):
        track = self.track(name, name=raw(name), parent=self.own_track, counter={})
        self.event(track, COUNTER, time, None, {}, value=value)

    def instant(self, name, **fields):
        self.event(self.own_track, INSTANT, 0, name, fields)

    def call(self, name, start, length, thread=0, caused=(), **fields):
        track = self.track(thread, thread={"pid": self.pid, "tid": self.pid + thread})
        self.event(track, BEGIN, start, name, fields, correlation={"submitted": caused})
        self.event(track, END, start + length, None, {})

    def frame(self, number, start, length, **fields):
        track = self.track(("frames", fields.get("swapchain")), name=b"frames",
                           parent=self.own_track)
        self.event(track, BEGIN, start, "frame", {"number": number, **fields})
        self.event(track, END, start + length, None, {})

    def slice(self, name, start, length, stage="dispatch", queue="graphics", grid=None,
              submission=None, **extras):
        """Returns its id."""
        assert stage in STAGES
        return self.packet(timestamp=START + start, flags=2, slice={
            "id": next(self.trace.numbers), "duration": int(length), "context": 1, "gpu": 0,
            "queue": self.intern("specifications", f"{queue} [{self.name} {self.pid}]"),
            "stage": self.intern("specifications", stage), "name": self.intern("names", name),
            "launch": grid and {"grid": dict(zip("xyz", grid))}, "submission": submission,
            "extras": [{"name": k, "value": str(v)} for k, v in extras.items()]}).slice.id


class Built:
    def __init__(self, booted=1700_000_000_000 * MS):
        self.message, self.numbers = trace_type()(), itertools.count(1)
        self.message.packet.add(sequence=1, snapshot={"primary": MONOTONIC, "clocks": [
            {"id": MONOTONIC, "time": START}, {"id": 1, "time": booted + START}]})

    def process(self, name="app", pid=100, device="Test GPU", driver="1.0"):
        return Process(self, name, pid, device, driver)

    def save(self, path):
        path.write_bytes(self.message.SerializeToString())
        return path.name


def game():
    """Sixty frames of two passes, a dispatch and a copy. Frame 41 compiles a pipeline."""
    trace, time = Built(), 0
    app = trace.process("game")

    for number in range(1, 61):
        began = time
        if number == 41:
            app.call("vkCreateGraphicsPipelines", time, 30 * MS)
            time += 30 * MS
        buffer = app.slice("scene", time + MS, 9 * MS, "command buffer")
        app.call("vkQueueSubmit", time, 100 * US, caused=[buffer])
        app.slice("shadows", time + MS, 2 * MS, "pass")
        app.slice("lighting", time + 3 * MS, 5 * MS + number * US, "pass")
        app.slice("bloom", time + 9 * MS, MS)
        app.slice("upload", time + 2 * MS, 500 * US, "transfer", "copy", bytes=4_000_000)
        app.call("vkQueuePresentKHR", time + 200 * US, 10 * MS)
        time += 10200 * US
        app.frame(number, began, time - began)
    app.instant("gputap.loss", reason="backlog", text="events that came too fast", count=3)
    return trace


def marks_of(widths):
    """A number of each width in bytes, to stand for the values that append_rounds() puts in."""
    return {key: 128 ** width - 1 - i for i, (key, width) in enumerate(widths.items())}


def append_rounds(path, trace, widths, count, values_of):
    """Repeats the trace's packets. `values_of` gives each mark's values for an array of rounds."""
    pattern, marks = trace.message.SerializeToString(), marks_of(widths)

    # A varint may have idle bytes at its end.
    def varints(values, width):
        groups = values[:, None] >> 7 * numpy.arange(width) & 127
        return (groups | [128 * (i < width - 1) for i in range(width)]).astype(numpy.uint8)

    with path.open("ab") as file:
        for part in numpy.array_split(numpy.arange(count), count // 100_000 + 1):
            rounds = numpy.tile(numpy.frombuffer(pattern, numpy.uint8), (len(part), 1))
            for key, values in values_of(part).items():
                mark = varints(numpy.array([marks[key]]), widths[key]).tobytes()
                for found in re.finditer(re.escape(mark), pattern):
                    rounds[:, found.start():found.end()] = varints(values, widths[key])
            file.write(rounds.tobytes())


def write_long_game(path, frames, names=0):
    """Each frame of 1 ms is ten events: three calls, five slices, a counter's value and itself.

    With `names`, there is one more slice, of random length and of each name in turn.
    """
    widths = {step: 6 for step in range(11)} | {"number": 4, "bytes": 5, "name": 3, "length": 3}
    marks = marks_of(widths)
    trace = Built()
    app = trace.process("game")

    def add_frame(at, number, size):
        app.call("vkAcquireNextImageKHR", at[0], at[1] - at[0])
        app.call("vkQueueSubmit", at[2], at[3] - at[2], submission=number)
        app.call("vkQueuePresentKHR", at[4], at[10] - at[4])
        app.frame(number, at[0], at[10] - at[0], swapchain=1, present_mode="mailbox")
        app.counter("Vulkan device 0 memory", at[2], size)
        for name, stage, step, length in [
                ("scene", "command buffer", 3, 600), ("shadows", "pass", 3, 200),
                ("bloom", "dispatch", 5, 400), ("post", "label", 5, 400), ("all", "label", 3, 600)]:
            app.slice(name, at[step], length * US, stage, submission=number)

    add_frame([step * 100 * US for step in range(11)], 1, 0)
    name_ids = numpy.array([app.intern("names", f"kernel {i}") for i in range(names)] or [0])
    lengths = numpy.random.default_rng(1).integers(US, 400 * US, frames)
    trace.save(path)
    del trace.message.packet[:]
    add_frame([marks[step] - START for step in range(11)], marks["number"], marks["bytes"])
    if names:
        app.slice("bloom", marks[5] - START, marks["length"], submission=marks["number"])
        trace.message.packet[-1].slice.name = marks["name"]
    append_rounds(path, trace, widths, frames - 1, lambda part: {
        "number": part + 2, "bytes": 64 * part,
        "name": name_ids[part % len(name_ids)], "length": lengths[part],
        **{step: START + (part + 1) * MS + step * 100 * US for step in range(11)}})


def write_long_trace(path, slices, names=8, queues=2):
    """Each slice has a host call, and random times. Returns the slices' lengths."""
    trace = Built()
    app = trace.process()
    name_ids = numpy.array([app.intern("names", f"kernel {i}") for i in range(names)])
    queue_ids = numpy.array([app.intern("specifications", f"queue {i}") for i in range(queues)])
    app.call("clEnqueueNDRangeKernel", 0, 1)
    stage = app.intern("specifications", "kernel")
    trace.save(path)

    widths = {"start": 6, "begin": 6, "end": 6, "length": 4, "name": 3, "queue": 3}
    marks = marks_of(widths)
    del trace.message.packet[:]
    app.call("clEnqueueNDRangeKernel", marks["begin"] - START, marks["end"] - marks["begin"])
    app.packet(timestamp=marks["start"], flags=2, slice={
        "id": 1 << 30, "duration": marks["length"], "queue": marks["queue"], "stage": stage,
        "name": marks["name"], "launch": {"grid": {"x": 64, "y": 1, "z": 1}}})

    random = numpy.random.default_rng(1)
    lengths = random.lognormal(10, 1, slices).astype(int)
    starts = START + numpy.cumsum(lengths + random.integers(1, 9000, slices)) - lengths
    append_rounds(path, trace, widths, slices, lambda part: dict(
        start=starts[part], begin=starts[part] - 1, end=starts[part], length=lengths[part],
        name=name_ids[part % names], queue=queue_ids[part % queues]))
    return lengths


def run_json(machine, subcommand, *arguments, **options):
    return json.loads(machine.run(machine.gputap, subcommand, "--json", *arguments,
                                  **options).stdout)


def report_on(machine, trace, *flags):
    """Saves the built trace as `t`."""
    return run_json(machine, "report", *flags, trace.save(machine.folder / "t"))


def by_name(rows):
    return {row["name"]: row for row in rows}
