"""Finding plugins, and running them in measured processes of their own."""
