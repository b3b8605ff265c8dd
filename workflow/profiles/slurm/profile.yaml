# Set your account and partition here or on the command line; see docs/cluster.md.
executor: slurm
jobs: 200
latency-wait: 60
retries: 2  # each with twice the memory and time
show-failed-logs: true

# Short shards share a submission, which runs them two at a time. Other jobs are not limited by this.
group-components:
  short: 20
cores: 2

# Works with and without Slurm's accounting database.
slurm-status-command: squeue

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
