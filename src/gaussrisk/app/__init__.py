"""The browser front end, which shows what the library computes.

A page is a module with a form, `inputs`, and one or two functions from that form's values to an
`Answer`. `panels` calls such a function whenever the form changes, in a process from `jobs`.
"""
