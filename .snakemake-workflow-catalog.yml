usage:
  mandatory-flags:
    desc: The default profile lets the same command resume after a crash.
    flags: --profile workflow/profiles/default
  software-stack-deployment:
    conda: false  # one environment serves every rule: create it from environment.yml first
  report: true
