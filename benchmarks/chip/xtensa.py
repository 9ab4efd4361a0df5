"""Runs a viper function's Xtensa code, and counts what that costs.

It knows only the instructions that viper emits for arithmetic. It is stricter than the chip: it
raises `Fault` wherever 32 bits and the unix port's 64 would differ, and at any access that is
misaligned or outside the buffer that the pointer came from.
"""

import operator
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

TAKEN_BRANCH_CYCLES = 2  # on top of the one that each instruction takes
STALL_CYCLES = 1  # for using a load's or a multiplication's result at once

_REGION_BITS = 24  # an address is a buffer's number, and then an offset into it
_OFFSET = (1 << _REGION_BITS) - 1
_STACK, _RUNTIME, _ARGUMENTS, _FIRST_BUFFER = 1, 2, 3, 4
_STACK_BYTES = 1024
_RETURN = -1
_LIMIT = 1 << 31

_ARITHMETIC: dict[int, Callable[[int, int], int]] = {
    0x10: operator.and_,
    0x20: operator.or_,
    0x30: operator.xor,
    0x80: operator.add,
    0x90: lambda index, base: 2 * index + base,
    0xA0: lambda index, base: 4 * index + base,
    0xC0: operator.sub,
    0x82: operator.mul,
}
_CONDITIONS = {1: operator.eq, 2: operator.lt, 9: operator.ne, 10: operator.ge}
_SIZES = {0: 1, 1: 2, 2: 4}


class Fault(Exception):
    pass


@dataclass
class Cost:
    instructions: int = 0
    cycles: int = 0
    runtime_calls: int = 0  # into MicroPython, to convert an argument or the result


class _Instruction(NamedTuple):
    run: Callable[[], int | None]  # returns where it jumps to, if it does
    reads: tuple[int, ...] = ()
    late: int | None = None  # a register whose new value arrives a cycle late


class Function:
    def __init__(self, code: bytes, returns_int: bool) -> None:
        self.cost = Cost()
        self._code = code
        self._returns_int = returns_int
        self._registers = [0] * 16
        self._shift = 0
        self._memory: dict[int, dict[int, memoryview]] = {}  # by size of access, then region
        self._decoded: dict[int, tuple[Callable[[], int | None], int, int]] = {}

    def __call__(self, *arguments: Any) -> int | None:
        self._map(arguments)
        addresses = [region << _REGION_BITS for region in (_STACK, _RUNTIME, _ARGUMENTS)]
        self._registers[1:6] = [*addresses[:2], len(arguments), 0, addresses[2]]
        calls_before = self.cost.runtime_calls
        self._run()
        if self.cost.runtime_calls - calls_before != len(arguments) + self._returns_int:
            raise Fault("it calls MicroPython for more than its arguments and its result")
        return self._registers[2] if self._returns_int else None

    def _map(self, arguments: Sequence[Any]) -> None:
        """Arguments arrive converted, and each word of the runtime leads back to the runtime."""
        regions: dict[int, bytes | bytearray] = {
            _STACK: bytearray(_STACK_BYTES),
            _RUNTIME: struct.pack("<i", _RUNTIME << _REGION_BITS) * 64,
        }
        words = []
        for region, argument in enumerate(arguments, _FIRST_BUFFER):
            words.append(argument if isinstance(argument, int) else region << _REGION_BITS)
            if not isinstance(argument, int):
                regions[region] = argument
        regions[_ARGUMENTS] = struct.pack(f"<{len(words)}i", *words)
        views = {region: memoryview(buffer).cast("B") for region, buffer in regions.items()}
        for size, kind in ((1, "B"), (2, "H"), (4, "i")):
            self._memory[size] = {
                region: view[: len(view) // size * size].cast(kind)  # type: ignore[call-overload]
                for region, view in views.items()
            }

    def _run(self) -> None:
        decoded = self._decoded
        at = instructions = stalls = jumps = 0
        try:
            while at != _RETURN:
                run, following, stall = decoded.get(at) or self._prepare(at)
                target = run()
                instructions += 1
                stalls += stall
                if target is None:
                    at = following
                else:
                    at, jumps = target, jumps + 1
        except LookupError:
            raise Fault(f"the instruction at {at} reaches outside its buffer") from None
        self.cost.instructions += instructions
        self.cost.cycles += instructions + stalls * STALL_CYCLES + jumps * TAKEN_BRANCH_CYCLES

    def _prepare(self, at: int) -> tuple[Callable[[], int | None], int, int]:
        instruction = self._decode(at)
        following = at + (2 if self._code[at] & 8 else 3)
        stalls = instruction.late is not None and instruction.late in self._decode(following).reads
        self._decoded[at] = instruction.run, following, stalls
        return self._decoded[at]

    def _decode(self, at: int) -> _Instruction:
        """The fields are named as in the Xtensa instruction set manual."""
        word = int.from_bytes(self._code[at : at + 3], "little")
        op0, t, s, r = (word >> shift & 15 for shift in (0, 4, 8, 12))
        imm8, a = word >> 16, self._registers
        match op0, r:
            case 0, _:
                return self._between_registers(word, r, s, t)
            case 1, _:  # l32r
                literal = (at + 3 & ~3) + ((word >> 8) - 0x10000 << 2)
                value = struct.unpack_from("<i", self._code, literal)[0]
                return self._set(t, lambda: value)._replace(late=t)
            case 2, 0 | 1 | 2:
                return self._load(t, s, imm8, _SIZES[r])
            case 2, 4 | 5 | 6:
                return self._store(t, s, imm8, _SIZES[r - 4])
            case 2, 10:  # movi
                value = _signed(s << 8 | imm8, 12)
                return self._set(t, lambda: value)
            case 6, _ if t & 3 == 0:  # j
                return _Instruction(lambda: at + 4 + _signed(word >> 6, 18))
            case 6, _ if t in (1, 5):  # beqz, bnez
                target = at + 4 + _signed(word >> 12, 12)
                return _Instruction(lambda: target if bool(a[s]) == (t == 5) else None, (s,))
            case 6, _ if t == 3:  # entry: there are no other frames to make room for
                return _Instruction(lambda: None)
            case 7, _ if r in _CONDITIONS:
                holds, target = _CONDITIONS[r], at + 4 + _signed(imm8, 8)
                return _Instruction(lambda: target if holds(a[s], a[t]) else None, (s, t))
            case 8, _:
                return self._load(t, s, r, 4)
            case 9, _:
                return self._store(t, s, r, 4)
            case 10, _:  # add.n
                return self._set(r, lambda: a[s] + a[t], s, t)
            case 12, _ if t < 8:  # movi.n
                value = (t << 4 | r) - (128 if t >= 6 else 0)
                return self._set(s, lambda: value)
            case 13, 0:  # mov.n
                return self._set(t, lambda: a[s], s)
            case 13, 15 if t == 1:  # retw.n
                return _Instruction(lambda: _RETURN)
        raise Fault(f"the instruction {word:06x} is unknown")

    def _between_registers(self, word: int, r: int, s: int, t: int) -> _Instruction:
        code, a = word >> 16, self._registers
        if calculate := _ARITHMETIC.get(code):
            instruction = self._set(r, lambda: calculate(a[s], a[t]), s, t)
            return instruction._replace(late=r if calculate is operator.mul else None)
        match code:
            case 0x00 if (r, t) == (0, 14):  # callx8
                return _Instruction(self._call_runtime, (s,))
            case 0x40 if r < 2:  # ssr, ssl
                return _Instruction(lambda: self._set_shift(a[s]), (s,))
            case 0x60 if s == 0:  # neg
                return self._set(r, lambda: -a[t], t)
            case 0xA1:  # sll
                return self._set(r, lambda: a[s] << self._shift, s)
            case 0xB1:  # sra
                return self._set(r, lambda: a[t] >> self._shift, t)
        raise Fault(f"the instruction {word:06x} is unknown")

    def _call_runtime(self) -> None:
        self.cost.runtime_calls += 1

    def _set_shift(self, bits: int) -> None:
        if not 0 <= bits < 32:
            raise Fault(f"it shifts by {bits} bits")
        self._shift = bits

    def _set(self, target: int, calculate: Callable[[], int], *reads: int) -> _Instruction:
        registers = self._registers

        def run() -> None:
            registers[target] = value = calculate()
            if not -_LIMIT <= value < _LIMIT:
                raise Fault(f"{value} overflows 32 bits")

        return _Instruction(run, reads)

    def _load(self, target: int, base: int, index: int, size: int) -> _Instruction:
        registers, memory = self._registers, self._memory

        def run() -> None:
            address = registers[base]
            region = address >> _REGION_BITS
            registers[target] = value = memory[size][region][(address & _OFFSET) // size + index]
            if address % size or (value < 0 and region >= _FIRST_BUFFER):
                raise Fault("it loads a misaligned word, or one that the unix port sees unsigned")

        return _Instruction(run, (base,), late=target)

    def _store(self, source: int, base: int, index: int, size: int) -> _Instruction:
        registers, memory = self._registers, self._memory
        mask = -1 if size == 4 else (1 << 8 * size) - 1

        def run() -> None:
            address = registers[base]
            if address % size:
                raise Fault("it stores to a misaligned address")
            view = memory[size][address >> _REGION_BITS]
            view[(address & _OFFSET) // size + index] = registers[source] & mask

        return _Instruction(run, (source, base))


def _signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)
