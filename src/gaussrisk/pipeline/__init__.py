"""Loading studies, planning jobs, and the steps that the Snakemake rules call."""
