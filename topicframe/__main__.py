import gc

from topicframe.cli import main


def start() -> None:
    """The `topicframe` program. Hunting for cycles among imported modules is much of a short run."""
    gc.set_threshold(20_000)
    try:
        main(prog_name="topicframe")
    finally:
        gc.freeze()  # or shutting down hunts through them all again


if __name__ == "__main__":
    start()
