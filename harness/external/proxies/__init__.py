"""The server's side of each model API, as the proxy plays it for an outside program."""
