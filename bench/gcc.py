"""The benchmark of the plugin for GCC, against the same GCC without it."""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import geometric_mean

from assembly import Code, loop_cost, read_code
from kernels import DRIVER, KERNELS, Bench
from machines import AARCH64, output_of
from places import ROOT

GCC = ("aarch64-linux-gnu-gcc-12", "-O3", "-w", "-S", "-o", "-")
PLUGIN = f"-fplugin={ROOT / 'build' / 'foldry-gcc.so'}"
PROGRAMS = [ROOT / "test" / "qemu" / f"{name}.c" for name in ("images", "libraries", "hashes")]
NOISE = 0.02


def vector_loops(assembly: str) -> dict[str, list[Code]]:
    """The loops of one block in each function, in order."""
    # llvm-mca takes neither the marks around inline assembly nor a byte with its sign extended.
    assembly = re.sub(r"(?m)^#.*\n|(?<=b, 0x)f{14}", "", assembly)
    functions = re.findall(r"^([\w.]+):\n(?:\.LFB.*\n)(?s:(.*?))\.size\t\1,", assembly, re.M)
    loop = re.compile(r"^(\.L\d+):\n((?:[\t/].*\n)*?\t[bc][\w.]+\t(?:.*, )?\1\n)", re.M)
    return {
        name: [read_code(code) for _, code in loop.findall(body) if re.search(r"\bv\d+\.", code)]
        for name, body in functions
    }


def distance(a: Code, b: Code) -> int:
    """The number of instructions that only one of two loops has."""
    ours, theirs = (Counter(line.split()[0] for line in loop) for loop in (a, b))
    return ((ours - theirs) + (theirs - ours)).total()


def partners(before: list[Code], after: list[Code]) -> list[tuple[Code, Code]]:
    """GCC may lay loops out in another order, so those that are most alike pair first."""
    pairs: dict[int, int] = {}
    for _, old, new in sorted((distance(a, b), i, k) for i, a in enumerate(before) for k, b in enumerate(after)):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return [(before[old], after[new]) for old, new in pairs.items()]


def loop_ratios(*arguments: str | Path) -> list[float]:
    """The cycles of each vector loop with the plugin, over those without."""
    before, after = (vector_loops(output_of(*GCC, *arguments, *flags)) for flags in ((), (PLUGIN,)))
    pairs = (pair for name, loops in before.items() for pair in partners(loops, after[name]))
    return [loop_cost(AARCH64, new) / loop_cost(AARCH64, old) for old, new in pairs]


def gcc() -> None:
    """The kernels and the vector loops of real programs, as gcc -O3 compiles them without and with the plugin."""
    print(f"{AARCH64.unit:22} {'gcc':>8} {'plugin':>14} {'intrinsics':>14}")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(AARCH64, Path(folder), "aarch64-linux-gnu-as")
        bench.build_drivers()
        for source in sorted(set(KERNELS.glob("*.c")) - {DRIVER}):
            plain, ours, by_hand = (bench.run(output_of(*GCC, source, *flags)) for flags in ((), (PLUGIN,), ("-DBY_HAND",)))
            rows.append(bench.report(source, plain, ours, by_hand))
    print(f"{'geometric mean':31}", *(f"{geometric_mean(column):14.3f}" for column in zip(*rows)))
    ratios = [ratio for program in PROGRAMS for ratio in loop_ratios("-idirafter", "/usr/include", program)]
    if not ratios:
        sys.exit("GCC vectorized no loop of the programs")
    better, worse = sum(ratio < 1 - NOISE for ratio in ratios), sum(ratio > 1 + NOISE for ratio in ratios)
    print(f"{len(ratios)} vector loops of real programs: {geometric_mean(ratios):.3f}, {better} better, {worse} worse")
