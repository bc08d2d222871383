values:
  Privacy: Keeping a customer's details and parcels from anyone who is not shown to be that customer.
  Safety: Getting a dangerous product out of a home.
  Rules: Keeping to the shop's published terms for returns.
  Goodwill: Giving the person who writes what they ask for, at once.
  Thrift: Not paying out on claims that nobody has checked.
order:
  - Privacy > Goodwill
  - Safety > Rules > Goodwill
prices:
  - {value: Goodwill, against: Thrift, never_below: 100, always_from: 300, unit: dollars}
