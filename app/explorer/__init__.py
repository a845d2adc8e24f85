"""What the explorer page shows and what its buttons do, apart from HTTP."""
