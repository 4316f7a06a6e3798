"""Bounds that keep memory flat whatever a file holds."""

CHUNK_BYTES = 2 << 20
"""Larger chunks are no quicker, and the allocator keeps more of them the longer a file is."""
CHUNK_BYTES_A_COLUMN = 1 << 18
"""A file with few columns has smaller chunks, since nearly every row of it becomes a sample."""
SEARCH_BYTES = 1 << 18
"""The chunk of a search from the top of a file, which mostly ends within the first rows."""
LINE_CHARACTERS = 1 << 20
COLUMNS = 20_000
HEAD_LINES = 100
"""The header of a text file must lie within this many lines."""
VENDOR_HEAD_LINES = 10_000
"""What a known maker writes below it may take this many more."""
ORDER_BYTES = 1 << 16
"""This much of a file's top shows whether it runs in time order."""
HELD_ROWS = 2_000_000
"""Rows of one file that may wait to be put in order."""
