"""The machines that the benchmarks compile for, and the two compilers that they compare."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from places import FOLDRY


class Machine(NamedTuple):
    name: str
    cpu: str  # with the features, for functions that name none
    features: str
    vector_register: str  # a pattern for one in assembly
    model: str | None  # llvm-mca's processor. Without one, code costs its packets.

    @property
    def has_packets(self) -> bool:
        return self.model is None

    @property
    def unit(self) -> str:
        return f"cycles on {self.model}" if self.model else "packets"

    @property
    def llc_flags(self) -> list[str]:
        return [f"-mcpu={self.cpu}", f"-mattr={self.features}"]


AARCH64 = Machine("aarch64", "generic", "+neon", r"\b[vz]\d+\.", "neoverse-n1")
SVE = AARCH64._replace(name="aarch64+sve", model="neoverse-n2")
HEXAGON = Machine("hexagon", "hexagonv66", "+hvxv66,+hvx-length128b", r"\bv\d+\b", None)


def machine_of(path: Path) -> Machine | None:
    """By the triple of an IR file."""
    text = path.read_text(errors="replace")
    if re.search(r'^target triple = "(aarch64|arm64)\b', text, re.M):
        return SVE if re.search(r'"target-features"="[^"]*\+sve', text) else AARCH64
    return HEXAGON if re.search(r'^target triple = "hexagon\b', text, re.M) else None


def output_of(*command: str | Path, source: str = "") -> str:
    result = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def with_llc(machine: Machine, path: Path) -> str:
    """Foldry follows a module's flags for position-independent code, and llc has to be told."""
    is_pic = re.search(r'!"PI[CE] Level", i32 [1-9]', path.read_text(errors="replace"))
    relocation = ["-relocation-model=pic"] if is_pic else []
    return output_of("llc-22", "-O3", *machine.llc_flags, *relocation, path, "-o", "-")


def with_foldry(machine: Machine, path: Path, *options: str) -> str:
    flags = f"--cpu={machine.cpu}", f"--features={machine.features}"
    return output_of(FOLDRY, "compile", "-j1", *flags, *options, path, "-o", "-")
