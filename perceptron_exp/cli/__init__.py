"""The command line: verbs, messages and exit statuses."""
