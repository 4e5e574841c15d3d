"""Arrays, in memory or on disk, and the threads that work on them."""
