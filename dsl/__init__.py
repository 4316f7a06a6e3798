"""The language: text, syntax tree, checked line, CLIPS."""
