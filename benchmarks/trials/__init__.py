"""The verdicts on real paper, through the command line."""
