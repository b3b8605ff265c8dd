cores: all
scheduler: greedy  # the default solver costs more than it saves on jobs of one thread

# After a crash, the same command resumes. gaussrisk holds its own lock, which cannot go stale.
nolock: true
rerun-incomplete: true
