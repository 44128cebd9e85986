"""Help for plugin authors: a scaffold, conformance checks and scikit-learn adapters."""
