"""The bytes of a dataset's files, read once, so that the digest and the parser cannot see different contents."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from epicarta.data import limits
from epicarta.data.errors import InputError
from epicarta.data.readers.boundaries import list_component_files
from epicarta.data.spec import Source, Spec, parse_spec


@dataclass(frozen=True, eq=False)
class DatasetContents:
    """A dataset file and the files that it names, in memory."""

    spec_path: Path
    spec: Spec
    name: str
    source_digest: str
    files: dict[str, dict[str, bytes]]  # for each of `spec.files`, the content of each component by its base name

    @classmethod
    def read_files(cls, spec_path: Path) -> Self:
        """Return the contents of the dataset file `spec_path`. Raises `InputError` if a file is missing or invalid."""
        spec_content = _read_file(spec_path)
        spec = parse_spec(spec_content, spec_path.name)
        digest = hashlib.sha256(b"" if spec.name else spec_path.stem.encode())
        digest.update(hashlib.sha256(spec_content).digest())
        files = {}
        for file_name in spec.files:
            files[file_name] = {path.name: _read_file(path) for path in list_input_paths(spec_path, file_name)}
            for content in files[file_name].values():
                digest.update(hashlib.sha256(content).digest())
        return cls(spec_path, spec, spec.name or spec_path.stem, digest.hexdigest(), files)

    def move_files(self, directory: Path) -> Spec:
        """Write `files` under the empty `directory` and release their memory. Return `spec` with their new paths."""
        new_paths = {}
        for index, file_name in enumerate(self.spec.files):
            components = self.files.pop(file_name)
            has_name_conflict = any((directory / name).exists() for name in components)
            subdirectory = Path(str(index)) if has_name_conflict else Path()
            (directory / subdirectory).mkdir(exist_ok=True)
            for name, content in components.items():
                (directory / subdirectory / name).write_bytes(content)
            new_paths[file_name] = str(subdirectory / Path(file_name).name)

        def relocate_source(source: Source) -> Source:
            return source.model_copy(update={"file": new_paths[source.file]})

        sources = {key: relocate_source(value) for key, value in self.spec if isinstance(value, Source)}
        return self.spec.model_copy(update=sources | {"areas": list(map(relocate_source, self.spec.areas))})


def list_input_paths(spec_path: Path, file_name: str) -> list[Path]:
    """Return the components of `file_name`, which `spec_path` names. Raises `InputError` if it does not exist."""
    path = spec_path.parent / file_name
    if not path.is_file():
        raise InputError(
            f"{spec_path.name} names the file '{file_name}', which does not exist. "
            "Paths are relative to the directory of the dataset file."
        )
    return list_component_files(path)


def _read_file(path: Path) -> bytes:
    limits.check_unpacked_size(path, path.stat().st_size)
    return path.read_bytes()
