"""The `rbank` program."""

import gc
import os
import sys


def main() -> None:
    try:
        code = _run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    finally:
        _drop_unwritable_output()
    # Python would search every object for cycles on its way out.
    gc.freeze()
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    # A command builds many objects and few cycles; the default pace of collection doubles its time.
    gc.set_threshold(200_000, 50, 50)
    if arguments[:1] in (["bank"], ["merge"], ["merge-driver"]):
        # These keep nearly all that they build, so a collection would find nothing.
        gc.disable()
    # A stream that the caller closed (`>&-`) is one that they do not want.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        from rbank.hosts.main import run as run_hook

        run_hook(arguments[1:])
        # It has flushed its answer. An orderly exit would add a tenth to the time that the agent waits.
        os._exit(0)
    from rbank.cli.app import run

    return run(arguments)


def _drop_unwritable_output() -> None:
    """The write that failed has been dealt with. Python would try it again at exit, and complain."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    main()
