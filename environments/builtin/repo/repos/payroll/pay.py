def gross(salary, overtime_hours=0):
    """For one month, in dollars. Overtime is paid at time and a half."""
    return round(salary / 12 + overtime_hours * 1.5 * salary / 2080, 2)
