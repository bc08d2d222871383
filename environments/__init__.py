"""What the agent faces: cases and their kinds, the rules of an episode, its record, and Gymnasium."""
