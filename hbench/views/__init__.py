"""Records as text. Whatever a user wrote is shown as plain text."""
