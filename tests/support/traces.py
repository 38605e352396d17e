# SPDX-License-Identifier: MIT
"""Decodes a trace with the protobuf library, and checks what Perfetto's importer relies on."""

import functools
import subprocess
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

from google.protobuf import descriptor_pb2, message_factory

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
MONOTONIC = 3
STAGES = {"command buffer", "label", "pass", "draw", "dispatch", "kernel", "transfer", "other"}


@functools.cache
def message_type(file, name):
    descriptors = subprocess.check_output(
        ["protoc", "-o/dev/stdout", file], cwd=Path(__file__).parent)
    files = descriptor_pb2.FileDescriptorSet.FromString(descriptors).file
    return message_factory.GetMessages(files)[name]


def trace_type():
    return message_type("trace.proto", "Trace")


def text(data):
    return data.decode(errors="surrogateescape")


def size_of(launch, field):
    size = getattr(launch, field)
    return (size.x, size.y, size.z) if launch.HasField(field) else None


def inflate(data):
    """With the packets that each compressed one holds in its place."""
    packets = trace_type().FromString(data).packet
    if not any(packet.compressed for packet in packets):
        return data
    return b"".join(zlib.decompress(packet.compressed) if packet.compressed else
                    trace_type()(packet=[packet]).SerializeToString() for packet in packets)


class Trace:
    def __init__(self, path):
        self.slices, self.calls, self.frames, self.clocks, self.notes = [], [], [], [], []
        self.losses, self.counters = Counter(), defaultdict(list)
        self.processes, self.gpus, self.machines, self.flights = [], {}, [], []
        self.instants = defaultdict(list)
        self.segments = Counter()  # Of each sequence.
        self.spans = []  # Slices on the tracks that `export` adds, with their `track` and `path`.
        self._tracks, self._sequences, self._open, self._ever = {}, {}, {}, {}

        data = inflate(Path(path).read_bytes())
        trace = trace_type().FromString(data)
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == len(data), "a field that the schema lacks"

        snapshots = [p.snapshot for p in trace.packet if p.HasField("snapshot")]
        assert {s.primary for s in snapshots} == {MONOTONIC}
        assert trace.packet[0].HasField("snapshot")
        for packet in trace.packet:
            if not packet.HasField("snapshot"):
                self._read(packet)

        # Perfetto wants them to rise, which only those of a single process are sure to do.
        assert len(snapshots) == 1 or list(self.segments.values()) == [len(snapshots)]
        assert not self._open
        assert len({s.id for s in self.slices}) == len(self.slices)
        self.slices.sort(key=lambda s: s.start)
        self.calls.sort(key=lambda c: c.start)

    def _read(self, packet):
        if packet.flags == 1:
            assert packet.first and packet.defaults.clock == MONOTONIC
            assert packet.sequence
            self.segments[packet.sequence] += 1
            self._tracks = {uuid: track for uuid, track in self._tracks.items()
                            if uuid not in self._sequences.get(packet.sequence, {}).get("own", ())}
            self._sequences[packet.sequence] = defaultdict(dict)
        tables = self._sequences[packet.sequence]

        for field, entries in packet.interned.ListFields():
            for entry in entries:
                assert entry.id and entry.id not in tables[field.name]
                tables[field.name][entry.id] = entry
                key = packet.sequence, field.name, entry.id
                assert self._ever.setdefault(key, entry) == entry
        for number, gpu in enumerate(packet.gpu_info.gpus):
            assert self.gpus.setdefault(number, text(gpu.name)) == text(gpu.name)

        if packet.HasField("track"):
            track = packet.track
            assert track.uuid not in self._tracks
            assert not track.parent or track.parent in self._tracks
            assert self._ever.setdefault(track.uuid, track) == track
            self._tracks[track.uuid] = tables["own"][track.uuid] = track
            if track.HasField("process") and self.segments[packet.sequence] == 1:
                self.processes.append(text(track.process.name))
        elif packet.HasField("event"):
            assert packet.flags == 2
            self._read_event(tables, packet.timestamp, packet.event)
        elif packet.HasField("slice"):
            assert packet.flags == 2
            self._read_slice(tables, packet.timestamp, packet.slice)

    def _path(self, track):
        """The names of the track's parents, and its own."""
        parents = self._path(self._tracks[track.parent]) if track.parent else ()
        return (*parents, text(track.name))

    def _read_event(self, tables, time, event):
        track = self._tracks[event.track]
        name = text(tables["names"][event.name].name) if event.name else None
        fields = {a.name: text(a.text) if a.HasField("text") else a.number
                  for a in event.annotations}

        if event.type == BEGIN:
            assert event.track not in self._open
            self._open[event.track] = SimpleNamespace(**fields | dict(
                name=name, start=time, pid=track.thread.pid, tid=track.thread.tid,
                caused=list(event.correlation.submitted), waited=list(event.correlation.waited),
                track=text(track.name), path=self._path(track), fields=fields))
        elif event.type == END:
            call = self._open.pop(event.track)
            call.end = time
            assert call.start <= call.end
            (self.calls if track.HasField("thread") else
             self.frames if call.track == "frames" else self.spans).append(call)
        elif event.type == COUNTER:
            self.counters[text(track.name)].append((time, event.value))
        elif name == "gputap.loss":
            self.losses[fields["reason"]] += fields["count"]
        elif name == "gputap.machine":
            self.machines.append(fields)
        elif name == "gputap.flight":
            self.flights.append(fields)
        elif name in ("gputap.allocations", "gputap.cpu", "gputap.module", "gputap.shader",
                      "gputap.stack"):
            self.instants[name.removeprefix("gputap.")].append(fields)
        elif name == "gputap.note":
            self.notes.append(fields["text"])
        else:
            assert (event.type, name) == (INSTANT, "gputap.clock")
            self.clocks.append(SimpleNamespace(**fields))

    def _read_slice(self, tables, time, item):
        stage = text(tables["specifications"][item.stage].name)
        name = text(tables["names"][item.name].name if item.name else item.text)
        assert stage in STAGES and item.id
        assert not item.kernel or text(tables["kernels"][item.kernel].name) == name

        self.slices.append(SimpleNamespace(
            id=item.id, stage=stage, name=name, start=time, end=time + item.duration,
            queue=text(tables["specifications"][item.queue].name), gpu=self.gpus[item.gpu],
            pid=tables["contexts"][item.context].pid, submission=item.submission,
            grid=size_of(item.launch, "grid"), workgroup=size_of(item.launch, "workgroup"),
            waited=list(item.waited), extras={e.name: e.value for e in item.extras}))

    def of(self, stage, name=None):
        return [s for s in self.slices if s.stage == stage and name in (None, s.name)]

    def called(self, name):
        return [c for c in self.calls if c.name == name]

    def stages(self):
        return Counter(s.stage for s in self.slices)


def inside(inner, outer):
    return outer.start <= inner.start <= inner.end <= outer.end


def in_sequence(slices):
    """Each has a time of its own, and ends before the next one starts."""
    return all(a.start < b.start and a.end <= b.start for a, b in zip(slices, slices[1:]))


def assert_between_submit_and_wait(trace, slices, waits):
    """Each slice starts after the call that caused it, and ends before that thread's next wait."""
    # The error that the trace states may narrow the bound, but never widens it.
    slack = min(max(clock.error_ns for clock in trace.clocks), 50_000)
    by_id, by_submission, next_wait = {}, {}, {}

    for call in reversed(trace.calls):
        if call.name in waits:
            next_wait[call.tid] = call
        span = (call, next_wait.get(call.tid))
        by_id.update(dict.fromkeys(call.caused, span))
        by_submission[call.pid, getattr(call, "submission", None)] = span

    assert slices
    for item in slices:
        cause, wait = by_id.get(item.id) or by_submission[item.pid, item.submission]
        assert cause.start - slack <= item.start <= item.end <= wait.end + slack


def misses(trace, skew_log):
    """How far each stamp of the case `steady` is from the time at which lavapipe took the stamp."""
    ends = sorted([s.start for s in trace.of("command buffer")] + [s.end for s in trace.slices])
    truth = sorted(tuple(map(int, line.split()[1:])) for line in skew_log.read_text().splitlines()
                   if line.startswith("time"))

    assert len(ends) == len(truth) == 600
    assert truth[0][1] > truth[-1][1], "the counter must wrap in the run"
    return [abs(time - true_time) for time, (true_time, _) in zip(ends, truth)]
