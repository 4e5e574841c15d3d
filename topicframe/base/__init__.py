"""What every layer uses: options, limits, safe writes and progress."""
