"""Run every benchmark, or those named, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
runnable = [path.stem for path in modules if '__name__ == "__main__"' in path.read_text(encoding="utf-8")]
for name in sys.argv[1:] or runnable:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
