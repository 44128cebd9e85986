"""The methods and data sets that ship with hbench. They use only its public names."""
