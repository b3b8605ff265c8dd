"""Start the workflow from the command line, wherever gaussrisk is installed."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gaussrisk.pipeline.progress import show_progress
from gaussrisk.resources import resource

OVERRIDES_VARIABLE = "GAUSSRISK_CONFIG"
"""Carries --seed and --study, since a user's own --config would replace ours."""
LAUNCHER_VARIABLE = "GAUSSRISK_LAUNCHER"
"""Carries this process's id, so that Snakemake can end with it."""

_WANTS_DETAIL = {"-n", "--dry-run", "--dryrun", "-p", "--printshellcmds", "--verbose", "--help"}


def run_workflow(folder: Path, overrides: Mapping[str, Any], arguments: Sequence[str] = ()) -> int:
    """Run Snakemake in `folder` with the user's `arguments`, and return its exit status."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [
        *(sys.executable, "-P", "-m", "snakemake"),
        *("--snakefile", str(resource("workflow", "Snakefile"))),
        *("--directory", str(folder.absolute())),
        # As a plain profile, not the workflow's own, so that the user's profile overrides it.
        *("--workflow-profile", "none", "--profile", _bundled_profile("default")),
        *_with_bundled_profiles(arguments),
    ]
    environment = os.environ | {OVERRIDES_VARIABLE: json.dumps(overrides)}
    environment[LAUNCHER_VARIABLE] = str(os.getpid())
    # On a terminal, a progress bar stands in for the account of each job, which Snakemake logs.
    with_bar = sys.stderr.isatty() and _WANTS_DETAIL.isdisjoint(arguments)
    if with_bar:
        command[4:4] = ["--quiet", "rules", "host"]
    stderr = subprocess.PIPE if with_bar else None
    with subprocess.Popen(command, env=environment, stderr=stderr, text=True) as snakemake:
        try:
            if snakemake.stderr:
                show_progress(snakemake.stderr)
            return snakemake.wait()
        except KeyboardInterrupt:
            _interrupt(snakemake)
            raise


def _interrupt(snakemake: subprocess.Popen[str]) -> None:
    """Let Snakemake cancel its jobs. A terminal's Ctrl-C has reached it too; a `kill` has not."""
    try:
        snakemake.communicate(timeout=1)
    except subprocess.TimeoutExpired:
        if not _in_foreground():
            snakemake.send_signal(signal.SIGINT)
        snakemake.communicate()


def _in_foreground() -> bool:
    return sys.stderr.isatty() and os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()


def _bundled_profile(name: str) -> str:
    return str(resource("workflow", "profiles", name))


def _with_bundled_profiles(arguments: Sequence[str]) -> list[str]:
    """Let ``--profile workflow/profiles/slurm`` work in a folder that has no such path."""
    names = {"workflow/profiles/slurm", "slurm"}
    return [
        _bundled_profile("slurm")
        if before == "--profile" and word in names and not Path(word).exists()
        else word
        for before, word in zip(["", *arguments], arguments, strict=False)
    ]
