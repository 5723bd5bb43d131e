"""Find the stored page that a photo, scan or screenshot shows."""
