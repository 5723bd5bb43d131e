"""`python -m esdocimg`."""

import sys

from esdocimg.cli import main

if __name__ == "__main__":
    sys.exit(main())
