"""Foldry's benchmarks. Each figure is a ratio to a peer or a baseline from the same run."""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, Callable, TypeVar

import real
from disguises import LENGTH, disguised_functions
from gcc import gcc
from kernels import kernels
from machines import HEXAGON
from mining import mining
from places import CASES, FOLDRY, ROOT

LIMIT_SECONDS = 60
REPEATS = 3

Item = dict[str, Any]
Result = TypeVar("Result")


def foldry(*arguments: str, source: str = "") -> list[Item]:
    """What the command printed with --json; empty if it refused to run."""
    command = [str(FOLDRY), *arguments, "--json"]
    output = subprocess.run(command, input=source, text=True, capture_output=True, check=False).stdout
    return [json.loads(line) for line in output.splitlines()]


def timed(action: Callable[[], Result]) -> tuple[float, Result]:
    """Runs under a second are repeated, as one stray interruption would dominate them."""
    runs: list[tuple[float, Result]] = []
    while not runs or (len(runs) < REPEATS and runs[0][0] < 1):
        start = time.perf_counter()
        result = action()
        runs.append((time.perf_counter() - start, result))
    return min(runs, key=lambda run: run[0])


def time_cvc5(problem: str) -> float | None:
    command = ["cvc5", "--sygus-enum=fast", str(CASES / "sygus" / f"{problem}.sy")]
    try:
        return timed(lambda: subprocess.run(command, capture_output=True, check=True, timeout=LIMIT_SECONDS))[0]
    except subprocess.TimeoutExpired:
        return None


def synthesis() -> None:
    """Hacker's Delight, a process for each problem, on one core, start-up and proof included."""
    text = (CASES / "hackers-delight.ll").read_text()
    solved = peer_solved = 0
    print("problem  length  shortest  foldry s   cvc5 s     ratio")
    for match in re.finditer(r"^define[^@]*@(\w+).*?^}", text, re.S | re.M):
        arguments = ("superopt", "--fresh", "-j1", f"--timeout={LIMIT_SECONDS}", "-")
        ours, (result,) = timed(lambda: foldry(*arguments, source=match[0]))
        theirs = time_cvc5(match[1])
        found = "program" in result
        solved += found
        peer_solved += theirs is not None
        length = result["cost_after"] if found else "-"
        peer = f"{theirs:.3f}" if theirs else f">{LIMIT_SECONDS}"
        ratio = f"{'' if theirs else '>'}{(theirs or LIMIT_SECONDS) / ours:.1f}" if found else "-"
        print(f"{match[1]:8} {length:>6}  {result['shortest']!s:>8} {ours:9.3f} {peer:>8} {ratio:>9}", flush=True)
    print(f"solved: foldry {solved}, cvc5 {peer_solved}")


def disguises() -> None:
    """100 random programs that identities have made longer, on one core, with 10 s for each."""
    runs = [foldry("superopt", "-j1", "--timeout=10", "-", source=text)[0] for text in disguised_functions(100, 16)]
    seconds = sorted(run["seconds"] for run in runs)
    print(f"instructions: {sum(run['cost_before'] for run in runs)} -> {sum(run['cost_after'] for run in runs)}")
    print(f"back to {LENGTH} or fewer: {sum(run['cost_after'] <= LENGTH for run in runs)} of {len(runs)}")
    print(f"seconds: median {seconds[len(runs) // 2]:.2f}, most {seconds[-1]:.2f}")


def exhaust(*options: str) -> tuple[float, int] | None:
    """The least time, and the candidates, of searches that run to their end."""
    runs = [foldry("superopt", "--timeout=600", str(CASES / "exhaust.ll"), *options) for _ in range(REPEATS)]
    if not runs[0]:
        return None
    assert all(item["status"] == "optimal" for run in runs for item in run)
    return min((sum(item["seconds"] for item in run), sum(item["candidates"] for item in run)) for run in runs)


def throughput() -> None:
    """The search's rate against a bare loop, each SIMD level, and two threads."""
    loop = [str(ROOT / "build" / "foldry-bench-loops")]
    bare = max(float(subprocess.run(loop, capture_output=True, check=True).stdout) for _ in range(REPEATS))
    one, two, portable = exhaust("-j1"), exhaust("-j2"), exhaust("-j1", "--simd=portable")
    assert one and two and portable
    rate = one[1] / one[0]
    print(f"bare loop {bare:.3g} candidates/s, search {rate:.3g}: ratio {rate / bare:.2f}")
    for level in ("avx2", "avx512"):
        result = exhaust("-j1", f"--simd={level}")
        print(f"{level} against portable: {f'{portable[0] / result[0]:.2f}' if result else 'not on this processor'}")
    print(f"two threads against one: {one[0] / two[0]:.2f}")


def code() -> None:
    """Code size with the built-in tables against llc -O3. No credit is taken for the guard."""
    for path in sorted([*CASES.glob("aarch64-*.ll"), *CASES.glob("hexagon-*.ll")]):
        target = path.stem
        changes = foldry("compile", str(path), "-o", "/dev/null")
        for unit in ("instructions", "packets"):
            before, after = (sum(change[side][unit] for change in changes) for side in ("before", "after"))
            if before:
                print(f"{target} {unit}: {before} -> {after} ({after / before:.3f})")
        print(f"{target}: {sum(change['kept_original'] for change in changes)} of {len(changes)} functions worse")


def machine_flags(path: Path) -> list[str]:
    return HEXAGON.llc_flags if path.parent.name == "hexagon" else []


def llc_seconds(path: Path) -> float:
    command = ["llc-22", "-O3", *machine_flags(path), str(path), "-o", "/dev/null"]
    return timed(lambda: subprocess.run(command, check=True))[0]


def rewriting_seconds(path: Path) -> float:
    """The plugin's pass as opt times it, set-up included."""
    plugin = f"-load-pass-plugin={ROOT / 'build' / 'foldry-plugin.so'}"
    command = ["opt-22", plugin, "-passes=foldry", "-time-passes", "-disable-output", *machine_flags(path), str(path)]
    reports = [subprocess.run(command, text=True, capture_output=True, check=True).stderr for _ in range(REPEATS)]
    return min(float(re.findall(r"([\d.]+) \([^)]*\) +\S*FoldryPass", report)[0]) for report in reports)


def long_function(steps: int) -> str:
    """One block in which a rule fires at every step."""
    v, m = "<16 x i8>", "<16 x i1>"
    body = "".join(
        f"%p{i} = icmp ne {v} %x{i}, zeroinitializer\n%f{i} = zext {m} %p{i} to {v}\n%x{i + 1} = sub {v} %y, %f{i}\n"
        for i in range(steps)
    )
    return f'target triple = "aarch64"\ndefine {v} @f({v} %x0, {v} %y) {{\n{body}ret {v} %x{steps}\n}}\n'


def rewriting() -> None:
    """The time to rewrite over that of llc -O3, and its growth with the size of a function."""
    with tempfile.TemporaryDirectory() as folder:
        stb = Path(folder) / "stb_image.ll"
        source = ["-DSTB_IMAGE_IMPLEMENTATION", "-xc", "/usr/include/stb/stb_image.h"]
        subprocess.run(["clang-22", "--target=aarch64-linux-gnu", "-O2", "-S", "-emit-llvm", *source, "-o", stb], check=True)
        halide = {f"halide/{each.name}": sorted(each.glob("*.ll")) for each in sorted((CASES / "halide").iterdir())}
        for name, paths in {"stb_image": [stb], **halide}.items():
            ours = sum(rewriting_seconds(path) for path in paths)
            llc = sum(llc_seconds(path) for path in paths)
            print(f"{name}: {ours * 1000:.1f} ms against {llc * 1000:.0f} ms for llc ({ours / llc:.2%})")
        times = []
        for steps in (2000, 20000):
            stb.write_text(long_function(steps))
            times.append(rewriting_seconds(stb))
        print(f"ten times the function: {times[0] * 1000:.0f} ms -> {times[1] * 1000:.0f} ms ({times[1] / times[0]:.1f})")


def masked_pair(kind: str, lanes: int, lane: str) -> str:
    """A dead store, a forwarded one or two merged, under variable masks."""
    v, m = f"<{lanes} x {lane}>", f"<{lanes} x i1>"

    def store(value: str, mask: str) -> str:
        return f"call void @llvm.masked.store({v} {value}, ptr %p, {m} {mask})\n"

    first, same = store("%x", "%m"), f"%r = bitcast {v} %x to {v}"
    bodies = {
        "dead store": (first + store("%y", "%m") + same, store("%y", "%m") + same),
        "forwarding": (
            first + f"%r = call {v} @llvm.masked.load(ptr %p, {m} %m, {v} %y)",
            first + f"%r = select {m} %m, {v} %x, {v} %y",
        ),
        "merging": (
            first + store("%y", "%k") + same,
            f"%n = or {m} %m, %k\n%z = select {m} %k, {v} %y, {v} %x\n" + store("%z", "%n") + same,
        ),
    }
    head = f"(ptr %p, {v} %x, {v} %y, {m} %m, {m} %k)"
    return "".join(f"define {v} @{n}{head} {{\n{b}\nret {v} %r\n}}\n" for n, b in zip(("src", "tgt"), bodies[kind]))


def memory() -> None:
    """Proofs on 128 lanes against the same on 4, a process for each, without and with start-up."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pair.ll"
        for kind in ("dead store", "forwarding", "merging"):
            times = []
            for lanes, lane in ((4, "i32"), (128, "i8")):
                path.write_text(masked_pair(kind, lanes, lane))
                runs = [timed(lambda: foldry("verify", "-j1", str(path))) for _ in range(REPEATS)]
                assert all(result["verdict"] == "proved" for _, (result,) in runs)
                times.append((min(result["seconds"] for _, (result,) in runs), min(wall for wall, _ in runs)))
            (few, few_wall), (many, many_wall) = times
            print(f"{kind}: {few:.3f} s -> {many:.3f} s ({many / few:.2f}; {many_wall / few_wall:.2f} with start-up)")


def alive_verdicts(before: Path, after: Path) -> dict[str, str]:
    command = ["alive-tv", str(before), str(after)]
    output = subprocess.run(command, text=True, capture_output=True, check=False).stdout
    verdicts = {}
    for part in output.split("-" * 40):
        if name := re.search(r"^define[^@]*@([^(]+)", part, re.M):
            refuted = "Transformation doesn't verify" in part
            verdicts[name[1]] = "proved" if "seems to be correct" in part else "refuted" if refuted else "unknown"
    return verdicts


def audit(files: list[Path]) -> None:
    """InstCombine's output for each IR file named, on one core, against alive-tv with its defaults."""
    has_peer = shutil.which("alive-tv") is not None
    totals: Counter[str] = Counter()
    seconds = peer_seconds = 0.0
    for before in files or [CASES / "hackers-delight.ll"]:
        with tempfile.TemporaryDirectory() as folder:
            after = Path(folder) / "after.ll"
            opt = ["opt-22", "-S", "-passes=instcombine<no-verify-fixpoint>", "-o", str(after), "--", str(before)]
            if subprocess.run(opt, capture_output=True, check=False).returncode:
                print(f"{before.name}: opt-22 cannot read it")
                continue
            ours, items = timed(lambda: foldry("audit", "-j1", str(before), "--after", str(after)))
            theirs, verdicts = timed(lambda: alive_verdicts(before, after)) if has_peer else (0.0, {})
        print(f"{before.name}: {len(items)} functions, {ours:.2f} s", f"against {theirs:.2f} s" * has_peer, flush=True)
        seconds, peer_seconds = seconds + ours, peer_seconds + theirs
        for item in items:
            peer = verdicts.get(item["name"], "unknown")
            totals.update([f"foldry {item['verdict']}"] + [f"alive-tv {peer}"] * has_peer)
            if {item["verdict"], peer} == {"proved", "refuted"}:
                print(f"  contradiction on @{item['name']}: foldry {item['verdict']}, alive-tv {peer}")
    print(", ".join(f"{verdict} {count}" for verdict, count in sorted(totals.items())))
    print(f"{peer_seconds:.1f} s / {seconds:.2f} s = {peer_seconds / seconds:.0f}" if has_peer else "alive-tv is not on PATH")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("words", nargs="*", metavar="BENCHMARK|FILE.ll", help="the files are the input of audit")
    real.add_options(parser)
    options = parser.parse_intermixed_args()
    files = [Path(word) for word in options.words if word.endswith(".ll")]
    benchmarks: dict[str, tuple[Callable[..., None], list[Any]]] = {
        "kernels": (kernels, []),
        "gcc": (gcc, []),
        "real": (real.real, [options.corpus, options.only, options.rules]),
        **{each.__name__: (each, []) for each in (code, mining, rewriting, memory, throughput, synthesis, disguises)},
        "audit": (audit, [files]),
    }
    names = [word for word in options.words if not word.endswith(".ll")] or list(benchmarks)
    if not set(names) <= set(benchmarks):
        parser.error(f"the benchmarks are {', '.join(benchmarks)}")
    for name in names:
        benchmark, arguments = benchmarks[name]
        print(f"\n== {name}: {benchmark.__doc__}", flush=True)
        benchmark(*arguments)


if __name__ == "__main__":
    main()
