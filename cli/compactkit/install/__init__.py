"""Setting a repository up, and taking the setup out again: plan every file, then write."""
