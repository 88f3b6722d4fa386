"""Where the benchmarks find things."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "bench" / "cases"
FOLDRY = ROOT / "build" / "foldry"
