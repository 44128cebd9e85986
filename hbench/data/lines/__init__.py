"""Files with a labelled document on each line: vectors, and the folders that hold such files."""
