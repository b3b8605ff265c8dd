# Runs the studies of config/config.yaml into results/, by `snakemake` or `gaussrisk reproduce`.
from gaussrisk.resources import SNAKEFILE


include: SNAKEFILE


rule default:
    """Every result of the studies. List the files of your own rules here too."""
    default_target: True
    input:
        rules.all.input,


# Add rules of your own below. They can read results/STUDY/tables/EXPERIMENT.csv like any other file.
