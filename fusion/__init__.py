"""The mathematics that rules call: evidence, alignment, smoothing and voting."""
