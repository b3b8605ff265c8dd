"""``python -m gaussrisk.pipeline.steps STEP LOG ARGUMENT...``: run a step, log it and time it."""

import gc
import sys
import time
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from gaussrisk.errors import GaussriskWarning, InputError, UnreliableError
from gaussrisk.pipeline.ownership import exit_when_superseded
from gaussrisk.pipeline.timing import record_timing


def main(step: str, log: Path, arguments: list[str]) -> int:
    """Return the exit status. What the user must see goes to the terminal as well as the log."""
    exit_when_superseded()
    gc.set_threshold(100_000)  # at the default, a tenth of a short job goes on collecting

    def write_log(text: str) -> None:
        # The log may be on the disk whose filling up is the news.
        with suppress(OSError), log.open("a", encoding="utf-8") as stream:
            print(text, file=stream)

    def show_warning(message: Warning | str, category: type[Warning], *place: Any) -> None:
        write_log(warnings.formatwarning(message, category, *place[:2]))
        if issubclass(category, GaussriskWarning):
            print(f"Note: {message}", file=sys.stderr)

    warnings.showwarning = show_warning  # type: ignore[assignment]
    write_log(" ".join([step, *arguments]))
    started = time.perf_counter()
    try:
        import_module(f"{__package__}.{step}").main(*arguments)
        record_timing(log, time.perf_counter() - started)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        expected = isinstance(error, InputError | UnreliableError | OSError | MemoryError)
        write_log(f"Error: {_cause(error)}" if expected else traceback.format_exc())
        print(f"Error: {_cause(error)}\nLog: {log.absolute()}", file=sys.stderr)
        return 1
    return 0


def _cause(error: Exception) -> str:
    if isinstance(error, InputError | UnreliableError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Put that right, and run again to resume."
    if isinstance(error, MemoryError):
        return "Out of memory. Free some, or make the experiment smaller."
    return f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
