"""The `topicframe` program."""

import gc

# Allocations between hunts for cycles. At Python's 700, hunting among new modules is much of a short run.
COLLECT_AFTER = 200_000


def start() -> None:
    gc.set_threshold(COLLECT_AFTER)
    from topicframe.cli import main

    try:
        main(prog_name="topicframe")
    finally:
        gc.freeze()  # or shutting down hunts through them all again


if __name__ == "__main__":
    start()
