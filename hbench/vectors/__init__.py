"""Vectorisers as methods use them: found by name, cached, and charged for."""
