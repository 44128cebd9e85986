"""The bundled vectorisers, one module for each family."""
