"""What is installed, and which parameters it takes."""
