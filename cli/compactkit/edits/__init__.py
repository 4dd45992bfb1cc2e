"""Text in, text out: edits that leave every other byte as it was."""
