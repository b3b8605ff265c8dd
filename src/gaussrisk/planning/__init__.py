"""Planning a study: a goal, trials of designs against it, the search, and the answer."""
