# micromamba create -f environment.yml && micromamba activate gaussrisk && snakemake --cores all
name: gaussrisk
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:  # the versions that ./run installs, so that both give the same numbers
      - -r requirements.lock
      - -e .
