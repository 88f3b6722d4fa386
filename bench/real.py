"""The benchmark on real code: any folder of IR, or the programs of scripts/corpus."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from assembly import Code, Function, loop_cost, partners, read_functions, size
from machines import Machine, machine_of, with_foldry, with_llc
from places import ROOT

MARGIN = 0.02  # within which a loop is neither better nor worse
KINDS = ("vectorized", "other vector", "scalar")


class Loop(NamedTuple):
    kind: str
    ratios: tuple[float, ...]  # to llc's cost, with the guard on and off


class Program(NamedTuple):
    group: str  # its folder and machine
    loops: list[Loop]
    sizes: list[int]  # with llc, with the guard on and with it off
    changes: list[str]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("options of real")
    group.add_argument("--corpus", type=Path, metavar="DIR", help="measure the .ll files under this folder")
    group.add_argument("--only", action="append", default=[], metavar="GLOB", help="of paths in it; may be repeated")
    group.add_argument("--rules", action="append", default=[], metavar="PATH", help="for foldry; may be repeated")


def kind_of(machine: Machine, header: str, code: Code) -> str:
    if re.match(r"(vec\.epilog\.)?vector\.body", header):
        return "vectorized"
    return "other vector" if re.search(machine.vector_register, "\n".join(code)) else "scalar"


def compare_loops(machine: Machine, original: Function, *rewritten: Function) -> tuple[list[Loop], list[str]]:
    """Each innermost loop, and a line for each that changed. One without a partner counts as unchanged."""
    loops, changes = [], []
    sides = [partners(original, function) for function in rewritten]
    for header, code in original.loops.items():
        versions = [side.get(header, code) for side in sides]
        ratios = [1.0] * len(versions)
        if any(version != code for version in versions):
            before, on, off = (loop_cost(machine, version) for version in (code, *versions))
            ratios = [on / before, off / before]
            changes.append(f"{header}: {before:g} -> {on:g}" + f"; guard off: {off:g}" * (on != off))
        if any(header not in side for side in sides):
            changes.append(f"{header}: has no partner")
        loops.append(Loop(kind_of(machine, header, code), tuple(ratios)))
    return loops, changes


def measure(folder: Path, name: Path, machine: Machine, rules: list[str]) -> Program:
    path, options = folder / name, [f"--rules={each}" for each in rules]
    texts = with_llc(machine, path), with_foldry(machine, path, *options), with_foldry(machine, path, "--no-guard", *options)
    listings = [read_functions(text) for text in texts]
    sizes = [sum(size(machine, function.code) for function in listing.values()) for listing in listings]
    program = Program(f"{name.parent}: {machine.name}, {machine.unit}".removeprefix(".: "), [], sizes, [])
    for function in listings[0]:
        loops, changes = compare_loops(machine, *(listing[function] for listing in listings))
        program.loops.extend(loops)
        program.changes.extend(f"{name} {function} {change}" for change in changes)
    return program


def summary(ratios: tuple[float, ...]) -> str:
    better, worse = sum(ratio < 1 - MARGIN for ratio in ratios), sum(ratio > 1 + MARGIN for ratio in ratios)
    return f"{better:8} {worse:5} {geometric_mean(ratios):6.3f}"


def print_group(name: str, programs: list[Program]) -> None:
    print(f"\n{name}\n{'':21} {'guard on':>21} {'guard off':>21}")
    print(f"{'innermost loops':21}", *[f"{'better':>8} {'worse':>5} {'mean':>6}"] * 2)
    for kind in KINDS:
        if rows := [loop.ratios for program in programs for loop in program.loops if loop.kind == kind]:
            print(f"{kind:14} {len(rows):6}", *map(summary, zip(*rows)))
    llc, on, off = map(sum, zip(*(program.sizes for program in programs)))
    print(f"size of {len(programs)} files: {llc} -> {on} ({on / llc if llc else 1:.3f}); guard off: {off}")


def list_files(folder: Path, only: list[str]) -> dict[Path, Machine]:
    """The largest first, so that none is left to run alone at the end."""
    files = {}
    for path in sorted(folder.rglob("*.ll"), key=lambda path: -path.stat().st_size):
        name = path.relative_to(folder)
        if only and not any(fnmatch(str(name), pattern) for pattern in only):
            continue
        if machine := machine_of(path):
            files[name] = machine
        else:
            print(f"{name} is left out: its triple is neither AArch64 nor Hexagon", file=sys.stderr)
    return files


def real(corpus: Path | None, only: list[str], rules: list[str]) -> None:
    """The innermost loops of real code against llc -O3, with the guard on and off."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = corpus or Path(scratch)
        if not corpus:
            subprocess.run([ROOT / "scripts" / "corpus", folder], check=True)
        files = list_files(folder, only)
        if not files:
            sys.exit(f"no .ll file to measure in {corpus or 'the corpus'}")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            programs = list(pool.map(lambda name: measure(folder, name, files[name], rules), files))
    groups = defaultdict(list)
    for program in programs:
        groups[program.group].append(program)
    for name in sorted(groups):
        print_group(name, groups[name])
    print("\nLoops that changed:", *sorted(change for program in programs for change in program.changes), sep="\n")
