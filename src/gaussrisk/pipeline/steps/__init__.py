"""The commands that the rules run, a module each; each loads only what it needs."""
