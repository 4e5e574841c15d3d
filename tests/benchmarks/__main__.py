"""Run the timings of docs/speed.md, or those named, each in a process of its own.

The other modules here are long studies. The pages that quote them say how to run them.
"""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path

TIMINGS = {
    "default": "default",
    "default-avx2": "default --cases short-texts/T:100 ap:20 ap:100",
    "lda": "lda",
    "lda-avx2": "lda",
    "reading": "reading --sources list",
    "mixture": "mixture",
    "content": "content lda content topica",
    "startup": "startup",
    "corners": "corners",
    "effects_levels": "effects_levels",
}
# These run only when they are named.
MORE = {
    "covariates": "covariates sweeps fit",
    "keywords": "keywords sweeps",
    "variational": "variational --corpora nips-bow --topics 20 --threads 1 --methods cavi",
    "scores": "scores --only coherence perplexity",
}
# Holds our kernels and tomotopy's to what most x86 laptops have.
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+lzcnt,+popcnt,+f16c,+movbe",
    "NUMBA_CACHE_DIR": str(Path(tempfile.gettempdir(), "topicframe-avx2")),
    "OPENBLAS_CORETYPE": "haswell",
    "TOMOTOPY_ISA": "avx2",
}


def machine():
    from llvmlite import binding

    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    features = binding.get_host_cpu_features()
    widest = next((name for name in ("avx512f", "avx2", "neon") if features.get(name)), "no wide vectors")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numba", "tomotopy", "topica"))
    processor = f"{named[1] if named else platform.processor()} ({binding.get_host_cpu_name()}, {widest})"
    return f"{os.cpu_count()} cores of {processor}; Python {platform.python_version()}, {versions}"


print(machine())
failed, start = [], time.monotonic()
for name in sys.argv[1:] or TIMINGS:
    print(f"\n## {name}\n", flush=True)
    module, *arguments = (TIMINGS | MORE).get(name, name).split()
    command = [sys.executable, "-m", f"tests.benchmarks.{module}", *arguments]
    if subprocess.run(
        command, check=False, env=os.environ | (AVX2 if name.endswith("-avx2") else {})
    ).returncode:
        failed.append(name)
    print(f"\n{(time.monotonic() - start) / 60:.1f} minutes so far", flush=True)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
