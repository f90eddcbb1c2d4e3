"""What every kind of feature runs on: the ask loop, the driver and the fast stage."""
