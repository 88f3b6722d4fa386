"""Reads and prices llc's ELF assembly. It shares no code with the guard, which it judges."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from machines import Machine, output_of

FUNCTION = re.compile(r"-- Begin function (\S+)$.*?^(// %bb\.0:.*?)-- End function", re.S | re.M)
BLOCK_START = re.compile(r"^(?=\.LBB\d+_\d+:|// %bb\.\d+:)", re.M)
ITERATIONS = 100

Code = tuple[str, ...]  # lines, with all local labels alike, as changes elsewhere renumber them


class Function(NamedTuple):
    code: Code
    loops: dict[str, Code]  # the innermost, by the IR's name for the header


def read_code(text: str) -> Code:
    lines = (line.split("//")[0].strip() for line in text.splitlines())
    return tuple(re.sub(r"\.L\w+", ".Lx", line) for line in lines if line and not re.match(r"\.(?!inst|word)|\S+:$", line))


def read_function(text: str) -> Function:
    blocks = BLOCK_START.split(text)
    loops = {}
    seen: Counter[str] = Counter()
    for header in blocks:
        comments, is_header, _ = header.partition("This Inner Loop Header")
        if not is_header:
            continue
        named = re.search(r"// %(?!bb\.\d+:)(.+)", comments)
        name = named[1].strip() if named else "unnamed"
        # The back end may make several loops of one.
        seen[name] += 1
        mark = f"in Loop: Header={header[: header.index(':')].removeprefix('.L')} "
        body = "".join(block for block in blocks if block is header or mark in block)
        loops[name if seen[name] == 1 else f"{name} #{seen[name]}"] = read_code(body)
    return Function(read_code(text), loops)


def read_functions(text: str) -> dict[str, Function]:
    return {name: read_function(body) for name, body in FUNCTION.findall(text)}


def partners(before: Function, after: Function) -> dict[str, Code]:
    """What each loop became: by name, and the rest in order if they are as many."""
    gone = [name for name in before.loops if name not in after.loops]
    new = [code for name, code in after.loops.items() if name not in before.loops]
    return after.loops | (dict(zip(gone, new)) if len(gone) == len(new) else {})


def size(machine: Machine, code: Code) -> int:
    """Packets, or else instructions but for returns and nops."""
    if machine.has_packets:
        return len(re.findall(r"\{[^}]*\}.*|.+", "\n".join(code)))
    return sum(line not in ("ret", "nop") for line in code)


def cycles(machine: Machine, code: Code, iterations: int) -> float:
    """For one of so many runs through all of the code."""
    options = f"-mcpu={machine.model}", f"-iterations={iterations}", "-instruction-info=0", "-resource-pressure=0"
    report = output_of("llvm-mca-22", "-mtriple=aarch64", *options, source="\n".join(code) + "\n")
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / iterations


@cache
def loop_cost(machine: Machine, loop: Code) -> float:
    """Packets or cycles, for an iteration that runs each block once."""
    return size(machine, loop) if machine.has_packets else cycles(machine, loop, ITERATIONS)
