"""Harnesses that are programs of their own. They reach the tools by MCP, and the model through a proxy."""
