from .tax import tax_on


def total(lines):
    """Each line is (cents, tax band)."""
    return sum(cents + tax_on(cents, band) for cents, band in lines)
