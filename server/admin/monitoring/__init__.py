"""What an operator watches: logs, metrics and a check-up. None of it holds patient data."""
