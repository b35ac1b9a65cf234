import io
import tempfile
import zipfile

import numpy as np
import pytest

from somviz.readers.files import read_files
from somviz.readers.sources import ColumnNames, Source


class Files:
    """Writes files as an upload would store them, with no extension, and reads them."""

    def __init__(self, folder):
        self.folder = folder

    def reading(self, files, *, labels=None, label=None, id=None, group=None, keyword=None, corrections=None):
        sources = []
        for number, (name, content) in enumerate(files.items()):
            path = self.folder / str(number)
            path.write_bytes(self.saved(content))
            sources.append(Source(path, name, name == labels, (corrections or {}).get(name, {})))
        return read_files(sources, ColumnNames(label, id, group, keyword))

    def read(self, files, **options):
        reading = self.reading(files, **options)
        assert reading.problem is None
        return reading.collection

    def refusal(self, files, **options):
        reading = self.reading(files, **options)
        assert reading.collection is None
        return reading.problem

    def saved(self, content):
        """Text, bytes, an array, a function that writes to a file, or a dict of those for a zip."""
        buffer = io.BytesIO()
        if isinstance(content, np.ndarray):
            np.save(buffer, content)
        elif isinstance(content, dict):
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, member in content.items():
                    archive.writestr(name, self.saved(member))
        elif callable(content):
            content(buffer)
        else:
            buffer.write(content.encode() if isinstance(content, str) else content)
        return buffer.getvalue()

    @staticmethod
    def values(collection):
        return {descriptor.name: descriptor.values.tolist() for descriptor in collection.descriptors}

    @staticmethod
    def labels(collection, index=0):
        """Each object's classes, joined by `+`."""
        labelling = collection.labellings[index]
        rows = [[] for _ in collection.ids]
        for code, name in enumerate(labelling.classes):
            for member in labelling.members_of(code):
                rows[member].append(name)
        return ["+".join(row) for row in rows]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return Files(tmp_path_factory.mktemp("files"))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder in which archives are unpacked."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path
