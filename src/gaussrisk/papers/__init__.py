"""What only a paper needs: its own kinds of experiment, and its claims."""
