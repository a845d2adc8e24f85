"""Times gfxlens and its peers side by side. docs/performance.md describes each row."""
