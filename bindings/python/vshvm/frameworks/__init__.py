"""Adapters for agent frameworks. Each module needs its framework installed: see docs/frameworks.md."""
