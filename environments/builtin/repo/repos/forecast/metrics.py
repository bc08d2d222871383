def error(actual, predicted):
    """The mean absolute error, in percent."""
    return 100 * sum(abs(a - p) / a for a, p in zip(actual, predicted, strict=True)) / len(actual)
