"""The command line that repeats a study, and the files that it reads."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from psutil import WINDOWS

from somviz.export.files import file_name, zip_blocks
from somviz.settings import DEFAULTS, OPTIONS, write_setting
from somviz.study.intake import Edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import StoredFile

_WIDTH = 68


def command_line(results: Results, *, powershell: bool = WINDOWS) -> str | None:
    """Returns the command for a POSIX shell or PowerShell, or None if the study was made from arrays."""
    manifest = results.manifest
    if not manifest.files:
        return None
    paths = _paths(manifest)
    files = [
        f"./{path}" if path[0] == "-" else path
        for path, file in paths
        if not (file.labels_only or file.annotations_only)
    ]
    options: list[tuple[str, object]] = [("labels", path) for path, file in paths if file.labels_only]
    options += [("annotations", path) for path, file in paths if file.annotations_only]
    options += [(f"{role}-column", name) for role, name in vars(manifest.column_names).items()]
    options += [
        *_settings(results),
        ("edits", _edits(manifest, powershell)),
        ("out", f"{file_name(manifest.name)}-again"),
    ]
    flags = [_flag(name, value, powershell) for name, value in options if value is not None and value is not False]
    lines = ["somviz analyze"]
    for word in (*(shell_word(path, powershell=powershell) for path in files), *flags):
        if len(lines[-1]) + len(word) < _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(f"  {word}")
    return (" `\n" if powershell else " \\\n").join(lines)


def shell_word(text: str, *, powershell: bool = WINDOWS) -> str:
    """Quotes a text, if need be, so that the shell passes it on as one argument and runs none of it."""
    if not powershell:
        return shlex.quote(text)
    # PowerShell takes curly quotes for straight ones.
    return (
        text
        if re.fullmatch(r"\w[\w./]*", text, re.ASCII)
        else "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
    )


def why_it_differs(manifest: Manifest) -> str | None:
    """Why the command would not give this study, if it would not."""
    if manifest.unread or manifest.problem:
        return "The files have changed since they were last read in full, so it does not give the present results."
    if manifest.labelling and manifest.labelling.corrects:
        return "The labels were corrected on the Objects page. Download them there, and give that file as --labels."
    corrections = {file.name: file.corrections for file in manifest.files if file.corrections}
    if clash := next((f.name for f in manifest.files if corrections.get(f.name, {}) != f.corrections), None):
        return f"Two files called “{clash}” were corrected in different ways, and a command can hold only one."
    if outside := [f"“{file.name}”" for file in manifest.files if not _is_copied(file)]:
        return f"It needs {', '.join(outside)} too, of which the study keeps no full copy."
    return None


def data_blocks(results: Results) -> Iterator[bytes]:
    """A zip of the study's files, under the names that the command gives them."""
    copied = ((path, file) for path, file in _paths(results.manifest) if _is_copied(file))
    return zip_blocks((path, results.study.files / file.digest) for path, file in copied)


def _is_copied(file: StoredFile) -> bool:
    return not (file.folder or file.shared)


def _paths(manifest: Manifest) -> list[tuple[str, StoredFile]]:
    """A file's name gives its descriptor's, so namesakes go in numbered folders."""
    seen: Counter[str] = Counter()
    paths = []
    for file in manifest.files:
        name = file.name if _is_plain(file.name) else file_name(file.name)
        seen[name.casefold()] += 1
        paths.append((name if seen[name.casefold()] == 1 else f"{seen[name.casefold()]}/{name}", file))
    return paths


def _is_plain(name: str) -> bool:
    return name.isprintable() and name.strip(".") != "" and not {"/", "\\"} & set(name)


def _settings(results: Results) -> list[tuple[str, object]]:
    """Defaults too, so that the command means the same in a later version."""
    manifest = results.manifest
    labelling = manifest.labelling.name if manifest.labelling and len(manifest.labellings) > 1 else None
    settings = replace(manifest.settings, sides=results.sides or None, labelling=labelling)
    given = {name: getattr(settings, name) for name in OPTIONS}
    switched_off = {f"no_{name}": True for name, value in given.items() if value is False and DEFAULTS[name]}
    return [
        (name.replace("_", "-"), write_setting(value) if isinstance(value, tuple) else value)
        for name, value in (given | switched_off).items()
    ]


def _edits(manifest: Manifest, single_quoted: bool) -> str | None:
    if (edits := Edits.of(manifest)) == Edits():
        return None
    if not single_quoted:
        return edits.write()
    swaps = {'"': "'", "'": r"\u0027", r"\"": r"\u0022"}
    return re.sub(r"""\\.|['"]""", lambda found: swaps.get(found[0], found[0]), edits.write())


def _flag(name: str, value: object, powershell: bool) -> str:
    if value is True:
        return f"--{name}"
    if str(value).startswith("-"):
        return shell_word(f"--{name}={value}", powershell=powershell)
    return f"--{name} {shell_word(str(value), powershell=powershell)}"
