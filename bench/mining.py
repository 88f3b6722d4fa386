"""The benchmark of `synth --from`."""

import itertools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from places import FOLDRY, ROOT

SCALE = 10


def mine(paths: list[Path], cache: Path) -> float:
    """Prints what a run did and took, and returns its seconds."""
    command = [str(FOLDRY), "synth", "--json", "--cache", str(cache), "-o", os.devnull, "--from", *map(str, paths)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert run.stdout
        result = json.load(run.stdout)
        peak = os.wait4(run.pid, 0)[2].ru_maxrss / 2**20
    seconds = time.perf_counter() - start
    print(f"{result['searched']} of {result['slices']} slices, {result['rules']} rules: {seconds:.1f} s, {peak:.2f} GiB")
    return seconds


def mining() -> None:
    """Mining stb_image for AArch64; again with its cache; and ten times as much IR, of all the programs in turn."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([ROOT / "scripts" / "corpus", folder], check=True)
        small = folder / "mined" / "aarch64" / "stb_image.ll"
        large = [small]
        programs = itertools.cycle(sorted(folder.glob("*/aarch64/*.ll")))
        while sum(path.stat().st_size for path in large) < SCALE * small.stat().st_size:
            large.append(next(programs))
        first = mine([small], folder / "small.sqlite")
        print(f"again: {mine([small], folder / 'small.sqlite') / first:.2%} of the time", flush=True)
        print(f"{SCALE} times the input: {mine(large, folder / 'large.sqlite') / first:.1f} times the time")
