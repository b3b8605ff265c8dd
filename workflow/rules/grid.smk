rule grid:
    """Expand an experiment's parameters into blocks of work, dealt into shards."""
    input:
        parameters_stamp(ANY),
    output:
        ANY.grid,
    log:
        ANY.logs / "grid.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    shell:
        "step grid {log:q} {wildcards.study:q} {wildcards.experiment:q} {input:q}"
