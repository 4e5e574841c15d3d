"""Writing files without ever leaving half of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from topicframe.base.partial import NEW, partial_folder
from topicframe.base.progress import uninterrupted
from topicframe.errors import InputError

PathLike = str | os.PathLike[str]


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """However each is spelt: with ~ or .., through a link, or in another case where the disk ignores that."""
    paths = [os.path.realpath(os.path.expanduser(path)) for path in (first, second)]  # noqa: PTH111
    try:
        return paths[0] == paths[1] or Path(paths[0]).samefile(paths[1])
    except OSError:
        return False


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse, before any work is done, a path that cannot be written or that is one of the inputs."""
    target = Path(path).expanduser().resolve()
    if any(is_same_file(target, source) for source in inputs):
        raise InputError(f"{path} is already in use by this command. Choose another output path.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    with _scratch(target) as scratch:
        scratch.touch()
    return target


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    try:
        with partial_folder(target) as folder:
            yield folder / f"{NEW}{target.suffix}"
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {target}: {reason}. Any earlier file is unchanged.") from error


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a path to write. It replaces `path` in one step, and only if the block succeeds.

    Ctrl-C waits until then: raised inside a library's own write, it can be swallowed or crash Python.
    """
    target = check_output(path)
    with uninterrupted(), _scratch(target) as scratch:
        if target.exists():
            scratch.touch(mode=target.stat().st_mode & 0o777 | 0o600)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
