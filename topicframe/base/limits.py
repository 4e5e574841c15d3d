"""Sizes past which input is refused, before anything is allocated for it."""

MAX_TOKENS = 2**31 - 1  # counts are 32-bit
MAX_CELLS = 2**31 - 1  # topics x words, and topics x documents, for the same reason
# Round numbers far past any real use, so that a slip or a damaged header is refused and does not fill memory.
MAX_DOCUMENTS = 100_000_000
MAX_WORDS = 20_000_000
MAX_TOPICS = 10_000
MAX_ITERATIONS = 100_000_000
MAX_CHAINS = 1_000
MAX_THREADS = 4_096
# The ends at which the kernels' single-precision arithmetic is tested.
MIN_PRIOR, MAX_PRIOR = 1e-10, 1e8
CACHE_LINE = 64  # bytes, to which working arrays are aligned
FAINT_WEIGHT = 1e-4  # a start puts no tokens where a part weighs α by less
