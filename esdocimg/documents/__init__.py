"""Compare whole pages with each other: what differs between two, and which in a library are the same sheet."""
