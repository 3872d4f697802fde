"""Reads TensorBoard's event files from the format's description, with no library."""

import struct
from collections import defaultdict


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return (crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF


assert checksum(b"123456789") == 0xC78AB0E5


def read_fields(message):
    """The values of each field number of a Protobuf message."""
    rest, fields = iter(message), defaultdict(list)

    def take_number(byte):
        return byte if byte < 128 else byte - 128 + 128 * take_number(next(rest))

    def take(count):
        return bytes(next(rest) for _ in range(count))

    readers = {
        0: lambda: take_number(next(rest)),
        1: lambda: struct.unpack("<d", take(8))[0],
        2: lambda: take(take_number(next(rest))),
        5: lambda: struct.unpack("<f", take(4))[0],
    }
    for byte in rest:
        number, kind = divmod(take_number(byte), 8)
        fields[number].append(readers[kind]())
    return fields


def read_events(path):
    data = path.read_bytes()
    while data:
        size, of_size = struct.unpack_from("<QI", data)
        payload, (of_payload,) = data[12 : 12 + size], struct.unpack_from("<I", data, 12 + size)
        assert (of_size, of_payload) == (checksum(data[:8]), checksum(payload))
        yield read_fields(payload)
        data = data[16 + size :]


def read_run(out):
    """Each tag's steps and values with nothing purged, and the steps of the marks of a start."""
    scalars, starts = defaultdict(list), []
    for path in sorted(out.glob("tensorboard/events.out.tfevents.*")):
        version, *events = read_events(path)
        assert version[3] == [b"brain.Event:2"]
        for event in events:
            step = sum(event[2])
            starts += [step for log in event[7] if read_fields(log)[1] == [1]]
            for summary in event[5]:
                for value in map(read_fields, read_fields(summary)[1]):
                    scalars[value[1][0].decode()].append((step, *value[2]))
    return scalars, starts
