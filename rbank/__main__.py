"""The `rbank` program."""

import gc
import sys


def main() -> None:
    # A command builds many objects and few cycles; the default pace of collection doubles its time.
    gc.set_threshold(200_000, 50, 50)
    from rbank.cli.app import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
