"""A fitted method, its file and its confidences."""
