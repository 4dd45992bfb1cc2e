"""Runs a real agent against a scripted model on loopback, to see what the model is sent."""
