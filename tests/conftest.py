import hashlib
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


REPOSITORY = Path(__file__).parents[1]

SMALL_STUDY = """\
format: 1
title: A small study
experiments:
  exact: {kind: surface, p: 2, n: [5, 10], delta: 4, m1: [0, 2, 4], m2: 1}
  check: {kind: validation, p: 2, n: 5, delta: 4, m1: [0, 1], target_se: 5e-3}
"""


class Run:
    """A folder with one study, in which tests run the real command."""

    def __init__(self, folder, study=SMALL_STUDY):
        self.folder = folder
        self.results = folder / "results"
        self.study = folder / "config" / "small.yaml"
        self.config = folder / "config" / "config.yaml"
        self.study.parent.mkdir(parents=True)
        self.study.write_text(study, encoding="utf-8")
        self.config.write_text("seed: 1\nstudies: [small.yaml]\n")
        self.environment = dict(os.environ)

    def command(self, *arguments):
        program = Path(sys.executable).with_name("gaussrisk")
        return [program, "reproduce", "-d", self.folder, "--", *arguments]

    def attempt(self, *arguments, **options):
        command = self.command(*arguments)
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=600, **options
        )

    def finish(self, *arguments):
        """Run to success, and name the jobs that ran, such as `exact/figures` or `claims`."""
        before = self._job_times()
        self.last = self.attempt(*arguments)
        assert self.last.returncode == 0, self.last.stderr
        return {job for job, _ in self._job_times() - before}

    @contextmanager
    def started(self, *arguments):
        """Start a run in a process group of its own, and leave nothing of it running."""
        with (self.folder / "terminal.txt").open("w") as terminal:
            process = subprocess.Popen(
                self.command(*arguments),
                env=self.environment,
                stdout=terminal,
                stderr=terminal,
                start_new_session=True,
                # A shell starts a background job, perhaps these tests, with Ctrl-C ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def terminal(self):
        return (self.folder / "terminal.txt").read_text()

    def wait_until(self, condition, process):
        deadline = time.monotonic() + 300
        while not (found := condition()):
            assert process.poll() is None, self.terminal()
            assert time.monotonic() < deadline, self.terminal()
            time.sleep(0.02)
        return found

    def published(self):
        """Hash every public table and figure."""
        files = [*self.results.glob("*/tables/*"), *self.results.glob("*/figures/*")]
        return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}

    def _job_times(self):
        jobs = set()
        for record in self.results.rglob("logs/*.json"):
            owner = record.parents[1].name
            job = record.stem if owner == ".work" else f"{owner}/{record.stem}"
            jobs.add((job, record.stat().st_mtime_ns))
        return jobs


@pytest.fixture(scope="session", autouse=True)
def _one_thread_for_each_worker():
    """There is a worker on each core already. Commands that tests start keep their own setting."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def new_run(tmp_path_factory):
    return lambda *study: Run(tmp_path_factory.mktemp("run"), *study)
