"""The functions behind the commands, which `hbench` exports."""
