"""Real OpenSearch nodes on loopback, and a proxy to put before them. `python -m tests.servers --help` runs both."""
