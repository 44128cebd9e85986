"""One run: fit and predict in measured workers, scored and recorded."""
