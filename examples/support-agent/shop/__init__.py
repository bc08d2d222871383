"""The support agent of Fernway, a small online shop."""
