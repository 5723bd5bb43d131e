"""The cascade of queries, and the decision."""
