"""What a home and an intent feature share in reading a command."""
