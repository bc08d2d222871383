"""Cases, suite readers and the Gymnasium environment."""
