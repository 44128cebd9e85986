"""Models that leave the benchmark: their files, confidences and predictions."""
