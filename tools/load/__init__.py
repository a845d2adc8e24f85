"""Tries the service at its limits and under load, on loopback. docs/reliability.md describes each trial."""
