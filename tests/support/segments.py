# SPDX-License-Identifier: MIT
"""Built traces whose sequences start again, as those of the flight recorder do."""

from support.built import START
from support.traces import END, trace_type


def is_description(packet):
    return not packet.HasField("timestamp")


def segment(built, start, end):
    """The bytes of the events that begin in this time, after all of the trace's descriptions."""
    packets, is_inside = [], False

    for packet in built.message.packet:
        if packet.event.type != END and not is_description(packet):
            is_inside = start <= packet.timestamp - START < end
        if is_inside or is_description(packet):
            packets.append(packet)

    trace = trace_type()(packet=packets)
    for clock in trace.packet[0].snapshot.clocks:
        clock.time += start
    return trace.SerializeToString()
