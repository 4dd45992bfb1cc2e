"""One reader per log format: `recognises(row)` and `read(log, want)`."""
