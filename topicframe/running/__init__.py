"""One run: its setup, its chains, and where they execute."""
