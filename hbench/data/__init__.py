"""From files to the problem that workers are given."""
