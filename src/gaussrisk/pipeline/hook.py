"""All that reaches into Snakemake, which is why ``pyproject.toml`` allows only a tested version.

Snakemake judges files by their times, and we by their content, so the jobs that we find out of date
must be added to its own. Nothing public can do that: a digest in ``params`` misses a folder copied
without ``.snakemake/``, and a digest in each record's name leaves ``snakemake FILE`` stale.
"""

from collections.abc import Callable, Collection
from typing import Any

from snakemake.jobs import GroupJob
from snakemake.logging import logger


class Graph:
    """The jobs that Snakemake's targets need. Each of ours goes by the path of its record."""

    def __init__(self, workflow: Any, records: Collection[str]) -> None:
        self._workflow, dag = workflow, workflow.dag
        needed = dag.bfs(dag.dependencies, *dag.targetjobs)  # --until leaves others in dag.jobs
        self._ours = {job: r for job in needed if (r := str(job.output.get("record"))) in records}
        self.ids: dict[int, str] = {dag.jobid(job): record for job, record in self._ours.items()}
        self.chosen = {record for job, record in self._ours.items() if dag.needrun(job)}
        """Those that Snakemake will run for reasons of its own."""

    def add(self, records: Collection[str]) -> list[str]:
        """Have these jobs run, and name the rules of any others that then will."""
        dag = self._workflow.dag
        dag.forcefiles.update(records)
        # Snakemake overlooks a forced job whose ancient input comes from another that must run.
        for job in (job for job, record in self._ours.items() if record in records):
            for file in job.input:
                file.flags.pop("ancient", None)
        self._workflow.async_run(dag.update_needrun())
        others = (job for job in dag.needrun_jobs() if job not in self._ours and not job.is_norun)
        return sorted({job.rule.name for job in others})


def after_choosing(workflow: Any, records: Collection[str], then: Callable[[Graph], None]) -> None:
    """Call `then` whenever Snakemake has chosen its jobs, in a dry run or a module too."""
    build = workflow._build_dag

    def build_then() -> None:
        # To -R and --omit-from, the rule `figures` stands for every `figures.STUDY.EXPERIMENT`.
        forced, omitted = workflow.dag.forcerules, workflow.dag.omitrules
        families = {rule: rule.name.partition(".")[0] for rule in workflow.rules}
        names = {rule.name for rule in forced}
        forced.update(rule for rule, family in families.items() if family in names)
        omitted.update([rule.name for rule, family in families.items() if family in omitted])
        build()
        then(Graph(workflow, records))

    workflow._build_dag = build_then


def log_causes_of_group_errors() -> None:
    """Work around a bug: Snakemake drops what sbatch said about a group that it refused."""
    original = GroupJob.log_error

    def log_error(group: GroupJob, msg: str | None = None, *args: Any, **kwargs: Any) -> None:
        if msg:
            logger.error(msg)
        original(group, msg, *args, **kwargs)

    GroupJob.log_error = log_error
