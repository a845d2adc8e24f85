"""HTTP plumbing that every route shares: headers, errors, bodies and the running of jobs."""
