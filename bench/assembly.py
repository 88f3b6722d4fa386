"""Counts llc's ELF assembly by function and by loop. It shares no code with the guard, which it judges."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Iterator, NamedTuple

IDLE = {"", "ret", "nop", "jumpr r31"}
FUNCTION = re.compile(r"-- Begin function (\S+)$.*?^(// %bb\.0:.*?)-- End function", re.S | re.M)
BLOCK_START = re.compile(r"^(?=\.LBB\d+_\d+:|// %bb\.\d+:)", re.M)


class Cost(NamedTuple):
    """The greater is the worse. There are no packets on AArch64."""

    packets: int = 0
    instructions: int = 0

    def __str__(self) -> str:
        return f"{self.instructions}i/{self.packets}p" if self.packets else f"{self.instructions}i"


def total(costs: list[Cost]) -> Cost:
    return Cost(sum(cost.packets for cost in costs), sum(cost.instructions for cost in costs))


@dataclass
class Code:
    """A function, or a loop with those within it."""

    lines: list[str] = field(default_factory=list)
    cost: Cost = Cost()

    def extend(self, other: "Code") -> None:
        self.lines += other.lines
        self.cost = total([self.cost, other.cost])

    def differs_from(self, other: "Code") -> bool:
        """Labels are renumbered by changes elsewhere."""
        ours, theirs = (re.sub(r"(\.L[A-Za-z]+)[\d_]+", r"\1", "\n".join(code.lines)) for code in (self, other))
        return ours != theirs


@dataclass
class Loop(Code):
    is_innermost: bool = False


@dataclass
class Function(Code):
    loops: dict[str, Loop] = field(default_factory=dict)  # by the IR's name for the header


def read_block(text: str, has_packets: bool) -> Code:
    stripped = (line.split("//")[0].strip() for line in text.splitlines())
    lines = [line for line in stripped if line and not re.match(r"\.(?!inst|word)|\S+:$", line)]
    if not has_packets:
        return Code(lines, Cost(0, sum(line not in IDLE for line in lines)))
    packets = [inside or alone for inside, alone in re.findall(r"\{([^}]*)\}.*|(.+)", "\n".join(lines))]
    instructions = [part.strip() for packet in packets for part in re.split(r"[;\n]", packet)]
    return Code(lines, Cost(len(packets), sum(each not in IDLE for each in instructions)))


def read_function(text: str, has_packets: bool) -> Function:
    function = Function()
    blocks = [(block, read_block(block, has_packets)) for block in BLOCK_START.split(text) if block]
    nests: dict[str, list[str]] = {}  # for a header's label: itself and the headers around it
    loops: dict[str, Loop] = {}
    seen: Counter[str] = Counter()
    for block, _ in blocks:
        if header := re.search(r"This (Inner )?Loop Header", block):
            label = block[: block.index(":")].removeprefix(".L")
            nests[label] = [label, *re.findall(r"Parent Loop (BB\w+)", block)]
            named = re.search(r"// %(?!bb\.\d+:)(.+)", block[: header.start()])
            name = named[1].strip() if named else "unnamed"
            # The back end may make several loops of one.
            seen[name] += 1
            loops[label] = Loop(is_innermost=bool(header[1]))
            function.loops[name if seen[name] == 1 else f"{name} #{seen[name]}"] = loops[label]
    for block, code in blocks:
        function.extend(code)
        member = re.search(r"in Loop: Header=(BB\w+)", block)
        for label in nests.get(member[1] if member else block[: block.index(":")].removeprefix(".L"), []):
            loops[label].extend(code)
    return function


def read_functions(text: str, has_packets: bool) -> dict[str, Function]:
    return {name: read_function(body, has_packets) for name, body in FUNCTION.findall(text)}


def paired_loops(before: Function, after: Function) -> Iterator[tuple[str, Loop, Loop]]:
    """By name, and the rest in order. If those differ in number, they are compared as one."""
    for name, loop in before.loops.items():
        if name in after.loops:
            yield name, loop, after.loops[name]
    gone = {name: loop for name, loop in before.loops.items() if name not in after.loops}
    new = [loop for name, loop in after.loops.items() if name not in before.loops]
    if len(gone) == len(new):
        yield from zip(gone, gone.values(), new)
        return
    old_ones, new_ones = Loop(), Loop()
    for pool, members in ((old_ones, list(gone.values())), (new_ones, new)):
        for loop in members:
            pool.extend(loop)
    yield f"({len(gone)} gone, {len(new)} new)", old_ones, new_ones
