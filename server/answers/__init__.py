"""People's answers: reading them, checking them and turning them into decisions."""
