"""Turn Snakemake's running commentary into a progress bar, and pass on all else that it says."""

import re
import sys
from collections.abc import Iterable

from tqdm import tqdm

_STEPS = re.compile(r"(\d+) of (\d+) steps")
_ROUTINE = re.compile(
    r"$|\[\w{3} \w{3} .*\]$|Using (profile|shell)|Assuming unrestricted|Building DAG|Provided "
    r"|Rules claiming|Select jobs|Execute \d+ jobs|Finished jobid"
)


def show_progress(lines: Iterable[str]) -> None:
    with tqdm(unit="job", leave=False, smoothing=0) as bar:
        for line in map(str.rstrip, lines):
            if steps := _STEPS.match(line):
                bar.total = int(steps[2])
                bar.update(int(steps[1]) - bar.n)
            elif not _ROUTINE.match(line):
                bar.write(line, file=sys.stderr)
