import gzip

import pytest

from passline.perception.signals import FileFormat
from passline.perception.signals.reader import SignalReader


@pytest.fixture
def save(tmp_path):
    def save(content, name="signals.csv", encoding="utf-8"):
        data = content if isinstance(content, bytes) else content.encode(encoding)
        path = tmp_path / name
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return save


@pytest.fixture
def read(save):
    """Reads text, a path or a list of paths to (time, tag name, value)."""

    def read(recording, tags, chunk_bytes=1 << 20, **file_format):
        recording = save(recording) if isinstance(recording, str | bytes) else recording
        paths = recording if isinstance(recording, list) else [recording]
        reader = SignalReader(paths, tags, FileFormat(**file_format), chunk_bytes=chunk_bytes)
        return [
            (time, tags[signal].name, value)
            for batch in reader
            for time, signal, value in zip(batch.times, batch.signals, batch.values, strict=True)
        ]

    return read
