"""The claims ledger, provenance, and the report as HTML and PDF."""
