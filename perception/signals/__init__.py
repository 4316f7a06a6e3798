"""Readers of recorded signals. The columnar library loads only with `reader` and `boxes`."""

from passline.perception.signals.spec import Batch, FileFormat, MissingTags, RecordingError, Tag

__all__ = ["Batch", "FileFormat", "MissingTags", "RecordingError", "Tag"]
