status:
  # Turn this off where another controller writes the policies' status.
  write: true
