"""A user's own table: read as cells, typed, given roles, and checked for leaks."""
