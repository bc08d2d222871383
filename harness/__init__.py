"""Model clients, trajectories and the function-calling loop."""
