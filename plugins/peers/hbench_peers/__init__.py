"""Other projects' classifiers, each at its authors' recommended settings."""
