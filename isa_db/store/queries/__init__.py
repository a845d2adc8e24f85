"""Every SQL query, as typed functions: one module a topic. None imports SQLAlchemy, which would triple a cold start."""
