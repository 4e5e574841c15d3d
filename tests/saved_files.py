"""What a saved file holds, for tests of what it must not hold."""

import h5py


def contents(path):
    """The file's bytes, followed by each of its arrays uncompressed."""
    found = [path.read_bytes()]

    def add(name, item):
        if isinstance(item, h5py.Dataset):
            values = item[...]
            found.append(b" ".join(values.flat) if values.dtype == object else values.tobytes())

    with h5py.File(path) as file:
        file.visititems(add)
    return b"".join(found)
