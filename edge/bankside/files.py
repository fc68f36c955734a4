"""Writes that a power cut cannot leave half done."""

import os
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """Readers find the old content or the new. Creates the folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
