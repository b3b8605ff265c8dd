usage:
  software-stack-deployment:
    conda: false  # one environment serves every rule: create it from environment.yml first
  report: true
