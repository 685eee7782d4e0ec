"""`python -m clavicle.app` is the `clavicle` command."""

import sys

from clavicle.app.cli import main

if __name__ == "__main__":
    sys.exit(main())
