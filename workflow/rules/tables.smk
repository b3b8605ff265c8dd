# A rule for each experiment, since each has its own number of tables.
for jobs in PLAN:

    rule:
        name:
            f"tables.{jobs.rule_suffix}"
        input:
            jobs.shards,
            parameters_stamp(jobs.layout),  # Snakemake does not miss a deleted shard by itself
        output:
            [reported(path, jobs, "Tables") for path in jobs.table_files],
            jobs.layout.manifest,
        log:
            jobs.layout.logs / "tables.log",
        localrule: jobs.local
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=doubling(jobs.memory_mb),
            runtime=doubling(30),
        params:
            study=jobs.layout.study,
            experiment=jobs.layout.experiment,
        shell:
            "step tables {log:q} {params.study:q} {params.experiment:q}"
