"""Numbers, units and dates: reading them from text and converting them exactly."""
