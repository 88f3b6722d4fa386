"""The benchmark on the programs of scripts/corpus."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from assembly import Code, Cost, Function, Loop, paired_loops, read_functions, total
from places import FOLDRY, ROOT

MACHINES = {"aarch64": ("generic", "+neon"), "hexagon": ("hexagonv66", "+hvxv66,+hvx-length128b")}
MCA_CPU = "neoverse-n1"
MCA_ITERATIONS = 100
PAETH_PROGRAM = "mined/aarch64/stb_image"
PAETH_FUNCTION = "stbi__create_png_image_raw"

Listing = dict[str, Function]
Report = dict[str, dict[str, Any]]


@dataclass
class Program:
    name: str  # SET/TARGET/NAME
    path: Path
    original: Listing
    unguarded: Listing
    guarded: Listing
    report: Report  # of the guarded run

    @property
    def listings(self) -> tuple[Listing, Listing, Listing]:
        return self.original, self.unguarded, self.guarded


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("options of real")
    group.add_argument("--corpus", type=Path, metavar="DIR", help="keep the corpus here, and reuse it if it exists")
    group.add_argument("--only", action="append", default=[], metavar="GLOB", help="of SET/TARGET/NAME; may be repeated")
    group.add_argument("--rules", action="append", default=[], metavar="PATH", help="for foldry; may be repeated")


def output_of(command: list[str], source: str = "") -> str:
    result = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def name_of(path: Path) -> str:
    return "/".join(path.with_suffix("").parts[-3:])


def measure(path: Path, rules: list[str]) -> Program:
    cpu, features = MACHINES[path.parent.name]
    has_packets = path.parent.name == "hexagon"

    def with_foldry(*options: str) -> tuple[Listing, Report]:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder) / "out.s"
            command = [str(FOLDRY), "compile", "-j1", "--json", f"--cpu={cpu}", f"--features={features}", *options]
            lines = output_of([*command, *(f"--rules={each}" for each in rules), str(path), "-o", str(out)]).splitlines()
            return read_functions(out.read_text(), has_packets), {item["name"]: item for item in map(json.loads, lines)}

    llc = ["llc-22", "-O3", f"-mcpu={cpu}", f"-mattr={features}", str(path), "-o", "-"]
    original = read_functions(output_of(llc), has_packets)
    unguarded, _ = with_foldry("--no-guard")
    guarded, report = with_foldry()
    assert original and original.keys() == unguarded.keys() == guarded.keys(), path
    return Program(name_of(path), path, original, unguarded, guarded, report)


def cycles(loop: Loop) -> float:
    """For an iteration that runs every block of the loop once."""
    command = ["llvm-mca-22", "-mtriple=aarch64", f"-mcpu={MCA_CPU}", f"-iterations={MCA_ITERATIONS}"]
    return int(re.findall(r"Total Cycles: +(\d+)", output_of(command, "\n".join(loop.lines)))[0]) / MCA_ITERATIONS


def verdict(*pairs: tuple[Code, Code]) -> str:
    """Worse in any part outweighs better in the others."""
    if any(after.cost > before.cost for before, after in pairs):
        return "worse"
    if any(after.cost < before.cost for before, after in pairs):
        return "better"
    return "even" if any(after.differs_from(before) for before, after in pairs) else "unchanged"


def function_verdict(before: Function, after: Function) -> str:
    return verdict((before, after), *((old, new) for _, old, new in paired_loops(before, after)))


def print_loops(before: Function, after: Function, has_cycles: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, old, new in paired_loops(before, after):
        if (outcome := verdict((old, new))) == "unchanged":
            continue
        counts[f"loops {outcome}"] += 1
        timing = ""
        if has_cycles and old.is_innermost and new.is_innermost:
            was, now = cycles(old), cycles(new)
            counts.update({"loops faster": now < was, "loops slower": now > was})
            timing = f", {was:.2f} -> {now:.2f} cycles"
        print(f"    {outcome:6} loop {name}: {old.cost} -> {new.cost}{timing}")
    return counts


def print_changes(program: Program) -> Counter[str]:
    """Each function and loop that differs from llc's with the guard off."""
    counts: Counter[str] = Counter(functions=len(program.original))
    for name, before in program.original.items():
        after, final, item = program.unguarded[name], program.guarded[name], program.report[name]
        off, on = function_verdict(before, after), function_verdict(before, final)
        kept = bool(item.get("kept_original"))
        counts.update({f"{off} off": 1, f"{on} on": 1, "changed": off != "unchanged", "kept": kept})
        if off == on == "unchanged":
            continue
        guard = f"; guard on: {on}, {final.cost}" if kept or final.differs_from(after) else ""
        print(f"{off:6} {program.name} {name}: {before.cost} -> {after.cost}{guard}")
        fired = ", ".join(f"{rule} x{count}" for rule, count in Counter[str](item["rules"]).most_common())
        print(f"    rules: {fired or 'none'}")
        if "before" in item and Cost(item["before"]["packets"], item["before"]["instructions"]) != before.cost:
            print(f"    the guard counts the original otherwise: {item['before']}")
        counts.update(print_loops(before, after, "/aarch64/" in program.name))
    return counts


def sizes(programs: list[Program]) -> list[Cost]:
    """With llc, with the guard off and with it on."""
    sides = zip(*(program.listings for program in programs))
    return [total([function.cost for listing in side for function in listing.values()]) for side in sides]


def print_totals(groups: dict[str, list[Program]], counts: dict[str, Counter[str]]) -> None:
    row = "{:34} {:>9} {:>7} {:>6} {:>8} {:>12} {:>4} {:>15} {:>15} {:>15}".format
    print("\n" + row("", "functions", "changed", "better", "worse on", "worse off", "kept", "llc", "guard off", "guard on"))
    for name, programs in groups.items():
        n = sum((counts[program.name] for program in programs), Counter[str]())
        off = f"{n['worse off']} ({n['worse off'] / n['changed']:.1%})" if n["changed"] else "0"
        figures = n["functions"], n["changed"], n["better on"], n["worse on"], off, n["kept"]
        print(row(name, *figures, *map(str, sizes(programs))))


def print_loop_totals(groups: dict[str, list[Program]], counts: dict[str, Counter[str]]) -> None:
    row = "{:34} {:>6} {:>6} {:>6} {:>6} {:>6}".format
    kinds = ("better", "even", "worse", "faster", "slower")
    print("\n" + row("changed loops, guard off", *kinds))
    for name, programs in groups.items():
        print(row(name, *(sum(counts[program.name][f"loops {kind}"] for program in programs) for kind in kinds)))


def paeth_block(path: Path) -> str:
    """The first block with absolute values on 16 lanes. A later one is for pixels that gain an alpha channel."""
    body = re.findall(rf"^define[^\n]*@{PAETH_FUNCTION}\(.*?^}}", path.read_text(), re.S | re.M)[0]
    return str(re.findall(r"^([\w.]+):", body[: body.index("@llvm.abs.v16")], re.M)[-1])


def print_named_figures(programs: list[Program]) -> None:
    print()
    if halide := [program for program in programs if "/hexagon/halide_" in program.name]:
        llc, off, on = (cost.packets for cost in sizes(halide))
        print(f"Halide on Hexagon, packets of {len(halide)} pipelines: {llc} -> {on} ({on / llc - 1:+.1%}); guard off: {off}")
    for program in programs:
        if program.name == PAETH_PROGRAM:
            block = paeth_block(program.path)
            was, unguarded, now = (listing[PAETH_FUNCTION].loops[block] for listing in program.listings)
            print(
                f"stb_image's Paeth loop on AArch64 ({block}): {was.cost} -> {now.cost},",
                f"{cycles(was):.2f} -> {cycles(now):.2f} cycles; guard off: {unguarded.cost}",
            )


def real(corpus: Path | None, only: list[str], rules: list[str]) -> None:
    """Real programs against llc -O3, by function and by loop, with the guard on and off."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = corpus or Path(scratch)
        if not any(folder.glob("*/*/*.ll")):
            subprocess.run([ROOT / "scripts" / "corpus", folder], check=True)
        paths = [path for path in folder.glob("*/*/*.ll") if any(fnmatch(name_of(path), each) for each in only or ["*"])]
        if not paths:
            sys.exit(f"no program matches {' or '.join(only)}")
        # The largest first, so that none is left to run alone at the end.
        paths.sort(key=lambda path: -path.stat().st_size)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            programs = sorted(pool.map(lambda path: measure(path, rules), paths), key=lambda program: program.name)
        print(f"i: instructions, p: packets, cycles: llvm-mca's for an iteration on {MCA_CPU}. Changes with the guard off:")
        counts = {program.name: print_changes(program) for program in programs}
        sets: dict[str, list[Program]] = {}
        for program in programs:
            sets.setdefault(program.name.rpartition("/")[0], []).append(program)
        sets["all"] = programs
        print_totals({program.name: [program] for program in programs}, counts)
        print_totals(sets, counts)
        print_loop_totals(sets, counts)
        print_named_figures(programs)
