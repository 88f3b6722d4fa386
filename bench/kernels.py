"""The benchmark on the loops of cases/kernels, whose kernel.h says what a kernel is."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from assembly import cycles
from machines import AARCH64, HEXAGON, SVE, Machine, output_of, with_foldry, with_llc
from places import CASES

KERNELS = CASES / "kernels"
DRIVER = KERNELS / "driver.c"
CLANG = {
    AARCH64: "--target=aarch64-linux-gnu",
    SVE: "--target=aarch64-linux-gnu -march=armv9-a",
    HEXAGON: "--target=hexagon-unknown-linux-musl -mv66 -mhvx -mhvx-length=128b -fvectorize -mllvm -hexagon-autohvx",
}
# A kernel is timed on the first, and has to give the same results on each.
EMULATORS = {
    AARCH64: ["qemu-aarch64"],
    SVE: [f"qemu-aarch64 -cpu max,sve-default-vector-length={size}" for size in (16, 32, 256)],
    HEXAGON: ["qemu-hexagon"],
}
TIMED_ITEMS = {AARCH64: 1024, SVE: 1024, HEXAGON: 16384}
QUOTED_ITEMS = 1024
HASH_BYTES = 64  # that the driver writes
INTRINSICS_HASH_BYTES = 16  # of those, for the lengths that a kernel in intrinsics takes


class Run(NamedTuple):
    cost: float
    hashes: list[bytes]


class Bench(NamedTuple):
    machine: Machine
    folder: Path
    assembler: str | None = None  # instead of clang's

    def clang(self, source: Path, name: str, *flags: str) -> Path:
        out = self.folder / name
        output_of("clang-22", *CLANG[self.machine].split(), "-O2", "-ffreestanding", *flags, source, "-o", out)
        return out

    def build_drivers(self) -> None:
        self.clang(DRIVER, "check.o", "-c", "-O1")
        self.clang(DRIVER, "timed.o", "-c", "-O1", f"-DTIMED={TIMED_ITEMS[self.machine]}")

    def ir_of(self, source: Path, *flags: str) -> Path:
        return self.clang(source, "kernel.ll", "-S", "-emit-llvm", "-fno-discard-value-names", *flags)

    def execute(self, emulator: str, driver: str, kernel: Path, *options: str) -> bytes:
        """What the program wrote before it ended, or crashed."""
        output_of("ld.lld-22", self.folder / f"{driver}.o", kernel, "-o", self.folder / driver)
        command = [*emulator.split(), *options, driver]
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, check=False).stdout

    def cost_of(self, trace: list[int]) -> float:
        """QEMU's steps are packets on Hexagon."""
        if self.machine.has_packets:
            return len(trace)
        listing = output_of("llvm-objdump-22", "-d", "--no-show-raw-insn", self.folder / "timed")
        lines = re.findall(r"^ +(\w+): +\t(.*)", listing, re.M)
        code = {int(address, 16): re.sub(r"0x\w+ <.*", ".Lx", text) for address, text in lines}
        return cycles(self.machine, tuple(code[address] for address in trace), 1)

    def run(self, assembly: str) -> Run:
        source, kernel = self.folder / "kernel.s", self.folder / "kernel.o"
        source.write_text(assembly)
        if self.assembler:
            output_of(self.assembler, source, "-o", kernel)
        else:
            self.clang(source, kernel.name, "-c")
        hashes = [self.execute(emulator, "check", kernel) for emulator in EMULATORS[self.machine]]
        self.execute(EMULATORS[self.machine][0], "timed", kernel, "-singlestep", "-d", "exec,nochain", "-D", "trace")
        trace = re.findall(r"\[\w+/(\w+)/.*\] kernel$", (self.folder / "trace").read_text(), re.M)
        return Run(self.cost_of([int(each, 16) for each in trace]) * QUOTED_ITEMS / TIMED_ITEMS[self.machine], hashes)

    def report(self, source: Path, plain: Run, ours: Run, intrinsics: Run) -> tuple[float, float]:
        """Prints the kernel's row, and returns the costs with Foldry and in intrinsics over the plain one."""
        for is_right, problem in (
            (all(len(each) == HASH_BYTES for each in plain.hashes), "the code without Foldry did not run to its end"),
            (ours.hashes == plain.hashes, "Foldry's code gives other results"),
            (intrinsics.hashes[0].startswith(plain.hashes[0][:INTRINSICS_HASH_BYTES]), "the intrinsics differ from the C"),
        ):
            if not is_right:
                sys.exit(f"{source.name} on {self.machine.name}: {problem}")
        columns = (f"{run.cost:8.0f} {run.cost / plain.cost:5.2f}" for run in (ours, intrinsics))
        print(f"{source.stem:22} {plain.cost:8.0f}", *columns, flush=True)
        return ours.cost / plain.cost, intrinsics.cost / plain.cost

    def ratios(self, source: Path) -> tuple[float, float]:
        plain = self.ir_of(source)
        llc, ours = self.run(with_llc(self.machine, plain)), self.run(with_foldry(self.machine, plain))
        return self.report(source, llc, ours, self.run(with_llc(self.machine, self.ir_of(source, "-DBY_HAND"))))


def kernels() -> None:
    """C loops under QEMU, as llc -O3 compiles them, as Foldry does, and as written in intrinsics."""
    for machine in CLANG:
        print(f"\n{machine.name}: {machine.unit} for {QUOTED_ITEMS} items")
        print(f"{'':22} {'llc':>8} {'foldry':>14} {'intrinsics':>14}")
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(machine, Path(folder))
            bench.build_drivers()
            rows = [bench.ratios(source) for source in sorted(KERNELS.glob("*.c")) if source != DRIVER]
        print(f"{'geometric mean':31}", *(f"{geometric_mean(column):14.3f}" for column in zip(*rows)))
