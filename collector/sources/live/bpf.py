"""A small assembler for classic BPF. See the kernel's networking/filter.

Its jumps go only forward, so a program is built from its end: each method puts instructions in front of
those already there, and returns their place for earlier ones to lead to.
"""

import struct
from collections.abc import Sequence
from typing import Final

Place = int  # instructions from there to the end
Step = tuple[int, int]  # an operation that does not jump, and its constant

# A is the accumulator, X the index register, and M the scratch memory.
A_WORD: Final = 0x40  # at X + constant, as are the next two
A_HALF: Final = 0x48
A_BYTE: Final = 0x50
A_ANCILLARY: Final = 0x20
A_FROM_M: Final = 0x60
A_LENGTH: Final = (0x80, 0)  # of the packet
A_FROM_X: Final = (0x87, 0)
X_CONSTANT: Final = 0x01
X_FROM_M: Final = 0x61
X_FROM_A: Final = (0x07, 0)
M_FROM_A: Final = 0x02
ADD: Final = 0x04
ADD_X: Final = (0x0C, 0)
MULTIPLY: Final = 0x24
AND: Final = 0x54
SHIFT_RIGHT: Final = 0x74
RETURN: Final = 0x06
RETURN_A: Final = (0x16, 0)
IF_EQUAL: Final = 0x15
IF_AT_LEAST: Final = 0x35
IF_ANY_BIT: Final = 0x45
_JUMP: Final = 0x05

ANCILLARY_PROTOCOL: Final = 0xFFFFF000  # SKF_AD_OFF + SKF_AD_PROTOCOL
ANCILLARY_PACKET_TYPE: Final = 0xFFFFF004
PACKET_OUTGOING: Final = 4

_INSTRUCTION: Final = struct.Struct("HBBI")
_LONGEST_BRANCH: Final = 254  # of 255, since the other branch may need a jump put in between
REJECT_ALL: Final = _INSTRUCTION.pack(RETURN, 0, 0, 0)


def skip(size: int) -> list[Step]:
    """Moves X on, and leaves it in A too, as does the next."""
    return [A_FROM_X, (ADD, size), X_FROM_A]


def skip_words(offset: int, mask: int, more: int = 0) -> list[Step]:
    """Moves X past a header that gives its length in words of four bytes."""
    return [(A_BYTE, offset), (AND, mask), (MULTIPLY, 4), (ADD, more), ADD_X, X_FROM_A]


class Assembler:
    def __init__(self) -> None:
        self._backwards: list[bytes] = []

    def _put(self, code: int, constant: int, yes: int = 0, no: int = 0) -> Place:
        self._backwards.append(_INSTRUCTION.pack(code, yes, no, constant))
        return len(self._backwards)

    def _distance(self, place: Place) -> int:
        return len(self._backwards) - place

    def do(self, steps: Sequence[Step], then: Place | None = None) -> Place:
        """With no `then`, the last step must return."""
        if then is not None and self._distance(then):
            self._put(_JUMP, self._distance(then))
        for code, constant in reversed(steps):
            self._put(code, constant)
        return len(self._backwards)

    def branch(self, test: int, constant: int, yes: Place, no: Place) -> Place:
        yes, no = (self.do([], to) if self._distance(to) > _LONGEST_BRANCH - 1 else to for to in (yes, no))
        return self._put(test, constant, self._distance(yes), self._distance(no))

    def switch(self, cases: dict[int, Place], otherwise: Place) -> Place:
        """On A. The first case is the quickest."""
        for value, place in reversed(cases.items()):
            otherwise = self.branch(IF_EQUAL, value, place, otherwise)
        return otherwise

    def within(self, edges: Sequence[int], yes: Place, no: Place) -> Place:
        """Whether an odd number of these sorted edges is at or below A, by bisection."""
        if not edges:
            return no
        middle = len(edges) // 2
        above = self.within(edges[middle + 1 :], *((yes, no) if middle % 2 else (no, yes)))
        return self.branch(IF_AT_LEAST, edges[middle], above, self.within(edges[:middle], yes, no))

    def program(self, start: Place) -> bytes:
        self.do([], start)
        return b"".join(reversed(self._backwards))
