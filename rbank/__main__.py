"""The `rbank` program."""

import gc
import sys


def main() -> None:
    # A command builds many objects and few cycles; the default pace of collection doubles its time.
    gc.set_threshold(200_000, 50, 50)
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        from rbank.hosts.main import run as run_hook

        run_hook(arguments[1:])
        code = 0
    else:
        from rbank.cli.app import run

        code = run(arguments)
    # Python would search every object for cycles on its way out.
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
