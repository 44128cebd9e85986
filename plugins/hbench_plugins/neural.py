"""What to tell those who lack PyTorch and its kin."""

NEURAL_EXTRA = "It comes with hbench's neural extra: in its checkout, run pip install '.[neural]'."
