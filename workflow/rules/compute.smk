rule exact:
    """Evaluate a shard of exact integrals."""
    input:
        ANY.grid,
    output:
        ANY.shard("exact", "{shard}"),
    log:
        ANY.logs / "exact-{shard}.log",
    group:
        shard_group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=shard_memory,
        runtime=shard_minutes,
    shell:
        "step shard {log:q} {wildcards.study:q} {wildcards.experiment:q} {wildcards.shard}"


use rule exact as simulation with:
    output:
        ANY.shard("simulation", "{shard}"),
    log:
        ANY.logs / "simulation-{shard}.log",


use rule exact as comparison with:
    output:
        ANY.shard("comparison", "{shard}"),
    log:
        ANY.logs / "comparison-{shard}.log",
