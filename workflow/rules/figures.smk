# A rule for each experiment, since each has its own number of figures.
for jobs in (jobs for jobs in PLAN if jobs.figures):

    rule:
        name:
            f"figures.{jobs.rule_suffix}"
        input:
            jobs.table_files,
            jobs.layout.manifest,
            style_stamp(jobs.layout),
        output:
            [reported(f, jobs, "Figures") if f.suffix == ".png" else f for f in jobs.figure_files],
        log:
            jobs.layout.logs / "figures.log",
        localrule: jobs.local
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=doubling(jobs.memory_mb),
            runtime=doubling(15),
        params:
            study=jobs.layout.study,
            experiment=jobs.layout.experiment,
        shell:
            "step figures {log:q} {params.study:q} {params.experiment:q}"
