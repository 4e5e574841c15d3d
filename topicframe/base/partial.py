"""Hidden folders for what is still being written, and clearing away those that a kill left behind."""

import shutil
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PREFIX = ".topicframe-partial-"
NEW, OLD = "new", "old"  # what is being written, and a folder that has made way for it
# Some network disks hide locks from other machines, so the folders of other targets get this long.
STALE_SECONDS = 24 * 3600
UNUSED_SECONDS = 60  # for a writer to lock a folder that it has just made


@contextmanager
def partial_folder(target: Path) -> Iterator[Path]:
    """An empty folder beside `target`, locked to show that its writer is alive, and removed afterwards."""
    from filelock import FileLock

    prefix = f"{PREFIX}{zlib.crc32(bytes(Path(target.name))):08x}-"
    for folder in list(target.parent.glob(f"{PREFIX}*")):
        with suppress(OSError, NotImplementedError):  # its writer is alive, or nobody can tell
            is_of_target = folder.name.startswith(prefix)
            if _may_be_left_over(folder, is_of_target):
                with FileLock(folder / "lock", timeout=0):
                    if is_of_target:
                        _put_back(folder, target)
                shutil.rmtree(folder)
    folder = target.with_name(prefix + uuid.uuid4().hex)
    folder.mkdir()
    try:
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # a disk without locks
                held.enter_context(FileLock(folder / "lock", timeout=1))
            yield folder
    finally:
        _put_back(folder, target)
        shutil.rmtree(folder, ignore_errors=True)


def _may_be_left_over(folder: Path, is_of_target: bool) -> bool:
    if folder.is_symlink():
        return False
    age, names = time.time() - folder.stat().st_mtime, {entry.stem for entry in folder.iterdir()}
    if is_of_target:
        return bool(names & {NEW, OLD}) or age > UNUSED_SECONDS
    return OLD not in names and age > STALE_SECONDS


def _put_back(folder: Path, target: Path) -> None:
    if (folder / OLD).exists() and not target.exists():
        (folder / OLD).rename(target)
