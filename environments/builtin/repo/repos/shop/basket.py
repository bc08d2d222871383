FREE_DELIVERY_FROM, DELIVERY = 3000, 395  # cents


def amount_due(prices):
    goods = sum(prices)
    return goods + (0 if goods >= FREE_DELIVERY_FROM else DELIVERY)
