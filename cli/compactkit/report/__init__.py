"""Every compaction in a set of session logs, as data and in four forms."""
