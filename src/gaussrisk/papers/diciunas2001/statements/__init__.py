"""The paper's checkable statements and their judges, a module for each subject."""
