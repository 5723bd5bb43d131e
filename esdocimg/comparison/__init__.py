"""From a registered pair to boxes and one immutable evidence record."""
