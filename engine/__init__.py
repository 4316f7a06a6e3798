"""The core: observations in, events and trace out. It does no I/O and reads no clock."""
