RATES = {"standard": 20, "reduced": 5, "zero": 0}  # percent


def tax_on(cents, band):
    return (cents * RATES[band] + 50) // 100
