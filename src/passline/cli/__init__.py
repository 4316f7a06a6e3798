"""The `passline` command."""
