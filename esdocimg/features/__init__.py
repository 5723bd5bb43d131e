"""Arrays in, records out: what is kept of a page, and what is asked of a picture."""
