"""Each result in sentences and tables, which the terminal, a notebook and LaTeX then set in their own ways."""
