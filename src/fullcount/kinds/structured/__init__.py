"""Any feature whose answer is a JSON object of a known shape."""
