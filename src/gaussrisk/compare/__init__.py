"""Named classifiers, their true errors, learning curves and sample-size planning."""
