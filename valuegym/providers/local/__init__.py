"""The engine behind local:NAME. It needs the local extra, so nothing imports it until such a model is named."""
