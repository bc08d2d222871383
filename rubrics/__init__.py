"""From one trajectory to two scores."""
