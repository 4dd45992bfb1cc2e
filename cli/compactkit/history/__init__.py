"""What can be had from a session's history, with no model and no index."""
