"""Processes of their own for plugins: starting, limiting and measuring them."""
