"""What runs inside an agent's hook: standard library only, Python 3.9 syntax, and few imports, to start fast."""
