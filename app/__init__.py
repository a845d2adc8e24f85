"""The service and the command line: thin layers over `isa_db`."""
