"""From stored runs to what they show."""
