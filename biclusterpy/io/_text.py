"""From a path to its text, whatever the compression and encoding."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

from charset_normalizer import from_bytes
from xopen import xopen

PathLike: TypeAlias = str | os.PathLike[str]

MOST_TEXT_BYTES = 8 * 10**9
# What R, Excel and Windows write. Among all encodings, a few letters in a sea of digits decide nothing.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def existing(path: PathLike) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    return path


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, decompressed."""
    try:
        with xopen(path, "rb", threads=0) as stream:
            yield stream
    except (EOFError, zlib.error) as error:
        raise ValueError(f"{path} is cut off or damaged ({error}). Download or copy it again.") from error


def read_utf8(path: Path) -> bytes:
    """The whole text as UTF-8."""
    with open_bytes(path) as stream:
        content = stream.read()
    if content.isascii():
        return content
    text = from_bytes(content, threshold=1, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if text is None:
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    return str(text).encode()
