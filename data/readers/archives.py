"""Decompression of input files, within the size limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from epicarta.data import limits
from epicarta.data.errors import InputError

READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, RuntimeError)
BLOCK_BYTES = 2**24
_NOTE_NAME_PATTERN = re.compile(
    r"(?i)(read_?me|l[ei]+[a-z]*[-_]?m[eoi]+|info|notes?|licen[cs]e|metadata)(?![a-z]).*"
    r"|.*\.(pdf|docx?|rtf|md|html?|xml|json|png|jpe?g|cpg)"
)


def read_decompressed(path: Path) -> bytes:
    """Return the content of `path`, decompressed if its suffix is `.gz`, `.bz2`, `.xz` or `.zip`.

    Raises `InputError` if it exceeds the size limit, or if a zip file does not hold exactly one table.
    """
    openers: dict[str, Callable[[Path], Any]] = {
        ".gz": gzip.open,
        ".bz2": bz2.open,
        ".xz": lzma.open,
        ".zip": lambda archive: find_table_member(archive).open("rb"),
    }
    open_stream = openers.get(path.suffix.lower())
    if not open_stream:
        limits.check_unpacked_size(path, path.stat().st_size)
        return path.read_bytes()
    with open_stream(path) as stream, io.BytesIO() as content:
        while block := stream.read(BLOCK_BYTES):
            limits.check_unpacked_size(path, content.tell() + len(block))
            content.write(block)
        return content.getvalue()


def list_zip_members(path: Path) -> list[zipfile.Path]:
    """Return the files in the zip archive at `path`, without hidden ones such as those that macOS adds.

    Raises `InputError` if their total size exceeds the limit.
    """
    archive = zipfile.ZipFile(path)
    limits.check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
    members = [zipfile.Path(archive, name) for name in archive.namelist()]
    return [member for member in members if member.is_file() and not member.name.startswith(".")]


def find_table_member(path: Path) -> zipfile.Path:
    """Return the only file in the zip archive at `path`, apart from notes. Raises `InputError` if there are several."""
    members = list_zip_members(path)
    tables = [member for member in members if not _NOTE_NAME_PATTERN.fullmatch(member.name)] or members
    if len(tables) != 1:
        raise InputError(f"{path.name} holds {len(tables)} files that could be the table. Zip it by itself.")
    return tables[0]
