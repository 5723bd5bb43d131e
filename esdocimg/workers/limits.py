"""What one child process may take."""

PAGE_SECONDS = 60.0
"""For a child process to open a file or to finish one page."""

CHILD_BYTES = 4 << 30
"""The memory of one child process, where the system can cap it."""
