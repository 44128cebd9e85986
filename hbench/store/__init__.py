"""The leaderboard database. No other package uses SQLAlchemy."""
