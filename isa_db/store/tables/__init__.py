"""One module a topic: its SQLAlchemy tables, and `rows(spec)`, which reads and checks its spec files."""
