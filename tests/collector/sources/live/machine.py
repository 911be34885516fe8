"""Runs a classic BPF program as the kernel would, so that it can be tried on frames that are never sent."""

import struct

ANCILLARY = 0xFFFFF000


def execute(program, frame, protocol=0, packet_type=0):
    a = x = counter = 0
    memory = {}
    while True:
        code, yes, no, k = struct.unpack_from("HBBI", program, counter * 8)
        counter += 1
        if code in (0x40, 0x48, 0x50):
            size = {0x40: 4, 0x48: 2, 0x50: 1}[code]
            if x + k + size > len(frame):
                return 0
            a = int.from_bytes(frame[x + k : x + k + size])
        elif code in (0x15, 0x35, 0x45):
            counter += yes if {0x15: a == k, 0x35: a >= k, 0x45: a & k}[code] else no
        elif code == 0x05:
            counter += k
        elif code in (0x06, 0x16):
            return k if code == 0x06 else a
        elif code == 0x02:
            memory[k] = a
        elif code in (0x01, 0x61, 0x07):
            x = memory[k] if code == 0x61 else k if code == 0x01 else a
        elif code == 0x20:
            a = {ANCILLARY: protocol, ANCILLARY + 4: packet_type}[k]
        elif code == 0x80:
            a = len(frame)
        elif code == 0x60:
            a = memory[k]
        else:
            a = {0x87: x, 0x04: a + k, 0x0C: a + x, 0x24: a * k, 0x54: a & k, 0x74: a >> k % 32}[code] % (
                1 << 32
            )
