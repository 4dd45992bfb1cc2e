"""Starts agents in tmux, each with its window in force."""
