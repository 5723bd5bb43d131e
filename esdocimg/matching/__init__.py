"""From a picture to a verdict: candidates from the store, then geometry, then pixels."""
